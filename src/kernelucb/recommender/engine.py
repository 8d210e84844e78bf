"""The one engine under the commands and the service: a state's items, and a model of them."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from kernelucb._types import Floats, Ints, State
from kernelucb.fitting.actions import FRESH_FITS, TIE, ActionLearner, Ranked, narrowing, self_tuning
from kernelucb.fitting.observations import Frame
from kernelucb.policies.randomisation import Explore, Ranking
from kernelucb.recommender import records
from kernelucb.recommender.contexts import Context, ContextColumns
from kernelucb.recommender.feature_cache import current_features
from kernelucb.recommender.model import (
    LATEST,
    HalfLife,
    Model,
    load_model,
    saved_policy,
    saved_roles,
    store_model,
)
from kernelucb.recommender.records import Stored
from kernelucb.recommender.state_file import StateFile
from kernelucb.text import listed, quoted

_PENDING = 2000  # of the latest decisions, those without a reward narrow the widths
_BACKLOG = 500  # new rewards, beyond which `follow` leaves them to a new engine
_CORRECTED = 0.02  # the share of replaced rewards, whose first values still count until a renewal
_HALF_LIVES = 12  # after which a reward is forgotten, and is not read


class _Marks(NamedTuple):
    """Numbers of which one changes whenever anything in a state does that matters to an engine."""

    edits: int
    listings: int
    corrections: int
    model: int
    serial: float
    decision: int


class Engine:
    """It follows the rewards and decisions of any program. An item is its place among `items`.

    It starts from the model that the state has cached, and never refits: when it `is_due`, its
    owner makes a new engine. That one refits if no other program has, unless it `may_lag`, and
    `anew` it reads every reward in any case. After `half_life`, which is a time or a number of
    later rewards, a reward counts half.
    """

    model: Model
    backlog: int  # rewards that are left to a new engine
    _marks: _Marks
    _basis: str = ""  # the hash from `_list_items`

    def __init__(
        self,
        state: StateFile,
        half_life: HalfLife = None,
        may_lag: bool = False,
        anew: bool = False,
    ) -> None:
        self._path, self._half_life, self._is_whole = state.path, half_life, True
        is_cached = self._load(state, earlier=None, use_cache=True)
        may_lag = may_lag and not (self.is_small or self.backlog)
        if is_cached and (anew or (self.is_due and not may_lag)):
            self._load(state, self.model, use_cache=False)

    @property
    def is_exact(self) -> bool:
        return self.model.learner.is_exact

    @property
    def is_small(self) -> bool:
        """Whether a new engine would take only a moment."""
        return self.model.rewards + self.backlog <= FRESH_FITS

    @property
    def is_due(self) -> bool:
        """Whether a new engine would have a better model."""
        corrections = self._marks.corrections - self._corrections
        tolerated = 0 if self.is_small else _CORRECTED * self.model.rewards
        is_behind = self.backlog > 0 or self._marks.model != self._model_id
        return is_behind or corrections > tolerated or self.model.is_stale

    @property
    def last_decision(self) -> int:
        return self._marks.decision

    def follow(self, state: StateFile) -> list[Stored] | None:
        """Learn the new rewards, and return them. None means that only a new engine will do."""
        with state.transaction():
            marks, old = self._read_marks(state), self._marks
            if not self._is_whole or marks.edits != old.edits or marks.serial < old.serial:
                return None
            if marks == old:
                return []
            self._is_whole = False  # until the end, in case of Ctrl-C
            if marks.listings != old.listings:
                places = self.places
                if self._list_items(state) != self._basis or not _extends(self.places, places):
                    return None
            self._note_pending(state, max(old.decision, marks.decision - _PENDING))
            new = self._new_rewards(state, marks)
        self._marks = marks
        self._learn(state, new)
        self._is_whole = True
        return new

    def among(self, ids: Iterable[str] | None) -> Ints:
        """The items on offer, or those of them that have these ids."""
        if not len(self._on_offer):
            raise ValueError(f"{self._path.name} has no item on offer; add some with kernelucb add")
        if ids is None:
            return self._on_offer
        try:
            places = sorted({self._place_of_id[id] for id in ids})
        except KeyError as error:
            problem = f"among has {quoted(error.args[0])}, which {self._path.name} lacks"
            raise ValueError(f"{problem}; add it first") from None
        if not (places := [at for at in places if self.items[at].active]):
            raise ValueError(
                "among has no action that is on offer; name one, or leave it out for all"
            )
        return np.array(places)

    def frame(self, contexts: Sequence[Context]) -> Frame:
        """The contexts as `top` and `drawn` take them, one row at a time."""
        return self.model.frame(contexts)

    def notes_on(self, context: Context) -> list[str]:
        """What a user should know of a context whose columns are learnt."""
        rules = self.model.columns.rules
        return [
            f"the context's {name} {quoted(str(context[name]))} is unlike its earlier values, "
            f"which were {rules[name].kind}; it is converted, or else counts as missing"
            for name in (self.model.columns.misfits(context) if self.columns.is_open else ())
        ]

    def top(
        self, context: Frame, k: int, among: Ints | None = None, also_pending: Floats | None = None
    ) -> list[Ranked]:
        """Up to k items to show together, best first, of those on offer or `among` them."""
        among = self.among(None) if among is None else among
        found = self._narrowed(also_pending).top(context, among, min(k, len(among)))
        self._is_whole = True
        return found

    def drawn(
        self,
        context: Frame,
        k: int,
        among: Ints,
        explore: Explore,
        rng: np.random.Generator,
        also_pending: Floats | None,
    ) -> list[tuple[Ranked, float]]:
        """A random list, with each item's propensity at its place."""
        k, top = min(k, len(among)), []
        if explore == "adaptive":
            order, scores = among, self._narrowed(also_pending).scores(context, among, len(among))
        else:
            top = self.top(context, k, among, also_pending)
            best = [each.action for each in top]
            order = np.concatenate([best, among[~np.isin(among, best, kind="sort")]])
            scores = -np.arange(len(order), dtype=float)
        learner = self._narrowed(also_pending)
        picks = Ranking(scores, TIE, rng).drawn(k, explore, learner.remembered)
        shown = order[[at for at, _ in picks]]
        if shown.tolist() != [each.action for each in top]:
            top = learner.ranked(context, shown, len(among))
        self._is_whole = True
        return [(ranked, chance) for ranked, (_, chance) in zip(top, picks, strict=True)]

    def _narrowed(self, also_pending: Floats | None) -> ActionLearner:
        """The learner, ready to score. That changes its caches, so the engine is not whole."""
        learner, self._is_whole = self.model.learner, False
        learner.narrowing = None
        if self._pending or also_pending is not None:
            awaited = self._awaited if also_pending is None else self._awaited + also_pending
            learner.narrowing = narrowing(self.model.known.clip(max=learner.remembered), awaited)
        return learner

    def _load(self, state: StateFile, earlier: Model | None, use_cache: bool) -> bool:
        """Read the state, and return whether the model came from its cache."""
        with state.transaction():
            self._marks = marks = self._read_marks(state)
            self._pending, self._awaited, self.backlog = dict[int, int](), np.zeros(0), 0
            earlier_basis, self._basis = self._basis, self._list_items(state)
            self._note_pending(state, marks.decision - _PENDING)
            self.columns, saved = records.context_columns(state), saved_policy(state)
            cached = load_model(state, str(self._half_life), self._basis) if use_cache else None
            if cached and not _extends(self.places, cached["numbers"].tolist()):
                cached = None
            after = cached["own"]["serial"] if cached else marks.serial - self._remembered
            stored = records.stored_rewards(state, self.places, after)
        if not self.items:
            self.among(None)  # which raises
        # Read second, so that there is a row for every item even if some are being added.
        features = current_features(state).frame[: len(self.items)]
        in_rewards = None if isinstance(self._half_life, timedelta) else self._half_life
        make = saved.learner if saved else self_tuning
        columns = ContextColumns() if saved and saved.ignores_contexts else self.columns
        self.model = Model(lambda has: make(features, has, in_rewards), columns, self._half_life)
        self._model_id, self._corrections = marks.model, marks.corrections
        if cached:
            self.model.resume(cached)
            self._corrections = cached["corrections"]
            is_too_many = len(stored) > max(_BACKLOG, self.model.rewards)
            self.backlog = len(stored) if is_too_many else 0
            self._learn(state, [] if is_too_many else stored)
            return True
        earlier = earlier if earlier_basis == self._basis else None
        fitted = self.model.fit(stored, self._contexts(state, stored), len(self.items), earlier)
        if self.model.learner.rewards >= self.model.learner.recipe.fresh_fits:
            fitted |= {"numbers": np.array([*self.places]), "corrections": marks.corrections}
            id = store_model(state, str(self._half_life), self._basis, fitted)
            self._model_id = id or marks.model
            self._marks = marks._replace(model=self._model_id)
        return False

    @property
    def _remembered(self) -> float:
        """How many of the latest rewards are read."""
        if self._half_life is None or isinstance(self._half_life, timedelta):
            return math.inf
        return _HALF_LIVES * self._half_life + 1

    def _read_marks(self, state: StateFile) -> _Marks:
        serial = "(SELECT ifnull(max(serial), 0) FROM rewards)"
        decision = "(SELECT ifnull(max(id), 0) FROM decisions)"
        query = f"SELECT *, ({LATEST}), {serial}, {decision} FROM changes"
        if len(rows := state.connection.execute(query, [str(self._half_life)]).fetchall()) != 1:
            raise state.edited("changes", 1, "the table needs exactly one row")
        return _Marks(*rows[0])

    def _list_items(self, state: StateFile) -> str:
        """Read the items, and return a hash of all that a model rests on, but for new rewards.

        An item with only a name changes no other's regression, unless a label gives it a reward.
        """
        self.items, self.places = state.items(), state.places()
        self.numbers = list(self.places)
        self._place_of_id = {item.id: at for at, item in enumerate(self.items)}
        self._on_offer = np.flatnonzero([item.active for item in self.items])
        self._awaited = np.pad(self._awaited, (0, max(0, len(self.items) - len(self._awaited))))
        settings, query = state.settings(), "SELECT 1 FROM items WHERE fields != '{}'"
        has_features = state.connection.execute(query).fetchone() or "embeddings" in settings
        are_linked = has_features or "policy" in settings or "label" in saved_roles(state)
        basis = self._marks.edits, settings, state.digest() if are_linked else None
        return hashlib.sha256(repr(basis).encode()).hexdigest()

    def _note_pending(self, state: StateFile, after: int) -> None:
        for id, number in records.pending(state, after):
            if number in self.places:
                self._pending[id] = self.places[number]
                self._awaited[self._pending[id]] += 1

    def _new_rewards(self, state: StateFile, marks: _Marks) -> list[Stored]:
        unread = int(marks.serial - max(self.model.serial, 0))
        self.backlog = unread if unread > _BACKLOG else 0
        if self.backlog or not unread:
            return []
        return records.stored_rewards(state, self.places, self.model.serial)

    def _learn(self, state: StateFile, new: list[Stored]) -> None:
        """The new rewards are no longer awaited, and nor are those of old decisions."""
        if new or len(self.model.known) < len(self.items):
            self.model.learn(new, self._contexts(state, new), len(self.items))
        for each in new:
            if each.decision in self._pending:
                self._awaited[self._pending.pop(each.decision)] -= 1
        while self._pending and (id := next(iter(self._pending))) <= self.last_decision - _PENDING:
            self._awaited[self._pending.pop(id)] -= 1

    def _contexts(self, state: StateFile, stored: list[Stored]) -> list[Context]:
        read = records.read_context
        return [read(state, self.columns, "rewards", each.serial, each.context) for each in stored]


def _extends(numbers: Iterable[int], earlier: Iterable[int]) -> bool:
    """Whether each of the earlier items is still at its place."""
    earlier = list(earlier)
    return list(numbers)[: len(earlier)] == earlier


MOST_SUGGESTIONS = 1000


def check_count(count: int) -> int:
    """Return the value of the option -n, if it is in range."""
    if not 1 <= count <= MOST_SUGGESTIONS:
        raise ValueError(f"-n must be between 1 and {MOST_SUGGESTIONS}, got {count}")
    return count


def suggestions(
    state: StateFile,
    count: int,
    contexts: Sequence[Context] | None = None,
    untried: bool = False,
    eligible: Sequence[str] | None = None,
) -> tuple[list[State], list[str]]:
    """Return up to `count` items for each context, best first, and notes for the user.

    The keys are those that `suggest --json` prints. With `untried`, items that already have a
    reward are left out.
    """
    count, engine = check_count(count), Engine(state)
    among, counts = engine.among(eligible), np.zeros(len(engine.items), int)
    query = "SELECT item, count(*) FROM rewards GROUP BY item"
    for number, rewards in state.connection.execute(query):
        if number in engine.places:  # or else it has only just been added
            counts[engine.places[number]] = rewards
    if untried and not len(among := among[counts[among] == 0]):
        raise ValueError(f"{state.path.name} has no untried item; add some with kernelucb add")
    frame, found = engine.frame([{}] if contexts is None else contexts), []
    for row in range(frame.shape[0]):
        for at, mean, width in engine.top(frame[row : row + 1], count, among):
            item = engine.items[at]
            shown = {"id": item.id, "title": item.title, "mean": mean, "width": width}
            if contexts is None:
                found.append(shown | {"rewards": int(counts[at])})
            else:
                found.append({"row": row + 1} | shown)
    notes = [note for context in contexts or () for note in engine.notes_on(context)]
    given = dict.fromkeys(name for context in contexts or () for name in context)
    if not engine.columns.rules and (
        new := [n for n in given if n not in engine.model.columns.rules]
    ):
        notes.append(f"Not used yet, as the model has learnt no reward with them: {listed(new)}")
    if not counts.any():
        notes.append("No rewards yet, so these are only chosen to differ from each other.")
    if not engine.is_exact:
        notes.append("The state has so many rewards that the model is approximate. All are used.")
    return found, list(dict.fromkeys(notes))
