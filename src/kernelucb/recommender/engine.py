"""The one engine under the commands and `Recommender`: a state's items, and a model of them."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from kernelucb._types import Floats, Ints
from kernelucb.fitting.exploration import TIE, Awaited, Offer, Ranked
from kernelucb.fitting.fit import FRESH_FITS
from kernelucb.fitting.learner import self_tuning
from kernelucb.fitting.observations import Frame
from kernelucb.policies.randomisation import Explore, drawn_list
from kernelucb.recommender import records
from kernelucb.recommender.contexts import Context, ContextColumns, respelt
from kernelucb.recommender.feature_cache import current_features
from kernelucb.recommender.model import (
    CACHE_VERSION,
    LATEST_MODEL,
    HalfLife,
    Model,
    load_model,
    saved_policy,
    saved_roles,
    store_model,
)
from kernelucb.recommender.records import StoredReward
from kernelucb.recommender.state_file import StateFile
from kernelucb.text import listed, masked, quoted

_PENDING = 2000  # of the latest decisions, those without a reward narrow the widths
_BACKLOG = 500  # new rewards, beyond which `follow` leaves them to a new engine
_CORRECTED = 0.02  # the share of replaced rewards, whose first values still count until a renewal
_HALF_LIVES = 12  # after which a reward is forgotten, and is not read
_MOST_SUGGESTIONS = 1000

_COUNTERS = f"""SELECT *, ({LATEST_MODEL}), (SELECT ifnull(max(serial), 0) FROM rewards),
    (SELECT ifnull(max(id), 0) FROM decisions) FROM changes"""


class _Counters(NamedTuple):
    """One of these changes whenever anything in a state does that matters to an engine."""

    edits: int
    listings: int
    corrections: int
    model: int
    serial: int
    decision: int


class _Basis(NamedTuple):
    """All that a model rests on, but for new rewards. If only `items` differs, it may take them."""

    settings: str
    items: str | None  # a hash of their fields, if they have any

    def __str__(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


class Engine:
    """Ranks a state's items, and follows the rewards and decisions that any program stores.

    An item is known by its place among `items`. An engine never refits: when it `is_due`, its owner
    makes a new one. A new engine starts from the model that the state has cached, and fits another
    if that is due. With `may_lag` it skips a fit that would take long, and with `anew` it always
    fits. After `half_life`, which is a time or a number of later rewards, a reward counts half.

    If the state has a wait, decisions get a default reward when that is over. Good
    news comes before that, and would make a new item seem far too good. So a decision already
    counts as a default in the item's mean once a later decision has its reward.
    """

    model: Model
    backlog: int  # rewards that are left to a new engine
    _counters: _Counters
    _pending: dict[int, int]  # the item of each decision that awaits its reward, oldest first
    _awaited: Floats  # how many of those each item has

    def __init__(
        self,
        state: StateFile,
        half_life: HalfLife = None,
        may_lag: bool = False,
        anew: bool = False,
    ) -> None:
        self._path = state.path
        self._half_life = half_life
        self._basis = _Basis("", None)
        self._is_whole = True  # false while a Ctrl-C would leave the engine half changed
        is_cached = self._load(state, earlier=None)
        may_lag = may_lag and not (self.is_small or self.backlog)
        if is_cached and (anew or (self.is_due and not may_lag)):
            self._load(state, earlier=self.model)

    @property
    def is_small(self) -> bool:
        """Whether a new engine would take only a moment."""
        return self.model.rewards + self.backlog <= FRESH_FITS

    @property
    def is_due(self) -> bool:
        """Whether a new engine would have a better model."""
        corrections = self._counters.corrections - self._corrections_learnt
        tolerated = 0 if self.is_small else _CORRECTED * self.model.rewards
        is_behind = self.backlog > 0 or self._counters.model != self._model_id
        return is_behind or corrections > tolerated or self.model.is_stale

    @property
    def last_decision(self) -> int:
        return self._counters.decision

    def among(self, ids: Iterable[str] | None) -> Ints:
        """The items on offer, or those of them that have these ids."""
        if not len(self._on_offer):
            raise ValueError(f"{self._path.name} has no item on offer; add some with kernelucb add")
        if ids is None:
            return self._on_offer
        try:
            named = sorted({self._place_of_id[id] for id in ids})
        except KeyError as error:
            problem = f"among has {quoted(error.args[0])}, which {self._path.name} lacks"
            raise ValueError(f"{problem}; add it first") from None
        places = [at for at in named if self.items[at].active]
        if not places:
            problem = "among has no action that is on offer"
            raise ValueError(f"{problem}; name one, or leave it out for all")
        return np.array(places)

    def notes_on(self, context: Context) -> list[str]:
        """What a user should know of a context whose columns are learnt."""
        if not self.columns.is_open:
            return []
        learnt = self.model.columns
        context = respelt(context, learnt.rules)
        return [
            f"the context's {name} {quoted(str(context[name]))} is unlike its earlier values, "
            f"which were {learnt.rules[name].kind}; it is converted, or else counts as missing"
            for name in learnt.misfits(context)
        ]

    def top(
        self, context: Frame, k: int, among: Ints, also_pending: Floats | None = None
    ) -> list[Ranked]:
        """Up to k items to show together, best first. The context is one row of `model.frame`."""
        found = self._offer(context, among, also_pending).top(min(k, len(among)))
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
        k = min(k, len(among))
        offer = self._offer(context, among, also_pending)
        if explore == "adaptive":
            top = []
            order = np.arange(len(among))
            scores = offer.scores(len(among))
        else:  # only the order matters, and only that of the top k
            top = offer.top(k)
            best = among.searchsorted([each.action for each in top])
            order = np.append(best, np.delete(np.arange(len(among)), best))
            scores = -np.arange(len(order), dtype=float)
        picks = drawn_list(scores, TIE, k, explore, self.model.learner.remembered, lambda: rng)
        shown = order[[at for at, _ in picks]]
        if among[shown].tolist() != [each.action for each in top]:
            top = offer.ranked(shown)
        self._is_whole = True
        return [(ranked, chance) for ranked, (_, chance) in zip(top, picks, strict=True)]

    def follow(self, state: StateFile) -> list[StoredReward] | None:
        """Learn the new rewards, and return them. None means that only a new engine will do."""
        old = self._counters
        with state.transaction():
            counters = self._read_counters(state)
            if not self._is_whole or counters.edits != old.edits or counters.serial < old.serial:
                return None
            if counters == old:
                return []
            self._is_whole = False
            basis = self._basis
            numbers = self.numbers
            if counters.listings != old.listings:
                self._basis = self._read_items(state)
                if self._basis.settings != basis.settings or not self._starts_with(numbers):
                    return None
            self._read_pending(state, max(old.decision, counters.decision - self._most_pending))
            unread = int(counters.serial - max(self.model.serial, 0))
            self.backlog = unread if unread > _BACKLOG else 0
            new = []
            if unread and not self.backlog:
                new = records.stored_rewards(state, self.places, self.model.serial)
        self._counters = counters
        if self._basis != basis or len(numbers) < len(self.items):
            features = self._features(state)
            if not features.starts_with(self.model.learner.features):
                return None
            self.model.learner.set_features(features)
        self._learn(state, new)
        self._is_whole = True
        return new

    def _offer(self, context: Frame, among: Ints, also_pending: Floats | None) -> Offer:
        """Scoring changes the learner's caches, so the engine is not whole until that is done."""
        self._is_whole = False
        if not self._pending and also_pending is None:
            return self.model.learner.offer(context, among)
        silent: Floats = np.zeros(len(self.items))
        if self._default is not None:
            later = takewhile(lambda id: id > self._last_answered, reversed(self._pending))
            items = [self._pending[id] for id in later]
            silent = self._awaited - np.bincount(items, minlength=len(silent))
        counts = self._awaited if also_pending is None else self._awaited + also_pending
        return self.model.learner.offer(context, among, Awaited(counts, silent, self._default or 0))

    def _load(self, state: StateFile, earlier: Model | None) -> bool:
        """Read the state, and return whether the model came from its cache.

        The cache is not used if there is an `earlier` model to replace.
        """
        earlier_basis = self._basis
        self._pending = {}
        self._awaited = np.zeros(0)
        self.backlog = 0
        with state.transaction():
            self._counters = counters = self._read_counters(state)
            self._basis = self._read_items(state)
            wait = state.setting("wait", records.Wait)
            self._default = wait.default_reward if wait else None
            self._most_pending = math.inf if wait else _PENDING
            self._read_pending(state, counters.decision - self._most_pending)
            self.columns = records.context_columns(state)
            policy = saved_policy(state)
            cached = None if earlier else load_model(state, self._half_life, str(self._basis))
            if cached and not self._starts_with(cached["numbers"].tolist()):
                cached = None
            after = cached["own"]["serial"] if cached else counters.serial - self._remembered
            stored = records.stored_rewards(state, self.places, after)
        if not self.items:
            self.among(None)  # which raises
        self.model = Model(
            policy.learner if policy else self_tuning,
            self._features(state),
            ContextColumns() if policy and policy.ignores_contexts else self.columns,
            self._half_life,
        )
        self._model_id = counters.model
        self._corrections_learnt = cached["corrections"] if cached else counters.corrections
        if not cached:
            self._fit(state, stored, earlier if earlier_basis == self._basis else None)
            return False
        self.model.resume(cached)
        if len(stored) > max(_BACKLOG, self.model.rewards):
            self.backlog = len(stored)
            stored = []
        self._learn(state, stored)
        return True

    def _features(self, state: StateFile) -> Frame:
        """They are read after the items, so every item has a row even if some are being added."""
        return current_features(state).frame[: len(self.items)]

    def _fit(self, state: StateFile, stored: list[StoredReward], earlier: Model | None) -> None:
        """Fit the model to all rewards, and cache it unless the next reward will bring a refit."""
        contexts = records.contexts_of(state, self.columns, stored)
        fitted = self.model.fit(stored, contexts, earlier)
        if self.model.learner.rewards >= self.model.learner.recipe.fresh_fits:
            fitted |= {"numbers": np.array(self.numbers), "corrections": self._corrections_learnt}
            id = store_model(state, self._half_life, str(self._basis), fitted)
            self._model_id = id or self._model_id
            self._counters = self._counters._replace(model=self._model_id)

    def _learn(self, state: StateFile, new: list[StoredReward]) -> None:
        """Learn these rewards. They are no longer awaited, and nor are those of old decisions."""
        if new:
            self.model.learn(new, records.contexts_of(state, self.columns, new))
        too_old = takewhile(lambda id: id <= self.last_decision - self._most_pending, self._pending)
        for id in [*too_old, *(each.decision for each in new)]:
            if id in self._pending:
                self._awaited[self._pending.pop(id)] -= 1

    @property
    def _remembered(self) -> float:
        """How many of the latest rewards are read."""
        if self._half_life is None or isinstance(self._half_life, timedelta):
            return math.inf
        return _HALF_LIVES * self._half_life + 1

    def _read_counters(self, state: StateFile) -> _Counters:
        rows = state.connection.execute(_COUNTERS, [str(self._half_life)]).fetchall()
        if len(rows) != 1:
            raise state.edited("changes", 1, "the table needs exactly one row")
        return _Counters(*rows[0])

    def _read_items(self, state: StateFile) -> _Basis:
        """A new item changes the whole model under a saved policy, or if labels reward it."""
        self.items = state.items()
        self.places = state.places()
        self.numbers = list(self.places)
        self._place_of_id = {masked(item.id): at for at, item in enumerate(self.items)}
        self._place_of_id |= {item.id: at for at, item in enumerate(self.items)}
        self._on_offer = np.flatnonzero([item.active for item in self.items])
        self._awaited = np.pad(self._awaited, (0, max(0, len(self.items) - len(self._awaited))))
        settings = state.settings()
        are_linked = "policy" in settings or "label" in saved_roles(state)
        has_fields = state.value("SELECT 1 FROM items WHERE fields != '{}'")
        digest = state.digest() if are_linked or has_fields else None
        return _Basis(
            repr((CACHE_VERSION, self._counters.edits, settings, are_linked and digest)), digest
        )

    def _read_pending(self, state: StateFile, after: float) -> None:
        if self._default is not None:
            self._last_answered = records.last_answered(state)
        for id, number in records.pending(state, after):
            if number in self.places:
                self._pending[id] = self.places[number]
                self._awaited[self._pending[id]] += 1

    def _starts_with(self, numbers: list[int]) -> bool:
        """Whether the items with these numbers still have the first places, in this order."""
        return self.numbers[: len(numbers)] == numbers


def check_count(count: int) -> int:
    """Return the value of the option -n, if it is in range."""
    if not 1 <= count <= _MOST_SUGGESTIONS:
        raise ValueError(f"-n must be between 1 and {_MOST_SUGGESTIONS}, got {count}")
    return count


def suggestions(
    state: StateFile,
    count: int,
    contexts: Sequence[Context] | None,
    untried: bool,
    eligible: Sequence[str] | None,
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return up to `count` items for each context, best first, and notes for the user.

    The keys are those that `suggest --json` prints. With `untried`, items that already have a
    reward are left out.
    """
    check_count(count)
    engine = Engine(state)
    among = engine.among(eligible)
    by_number = dict(state.connection.execute("SELECT item, count(*) FROM rewards GROUP BY item"))
    rewards = np.array([by_number.get(number, 0) for number in engine.numbers])
    if untried:
        among = among[rewards[among] == 0]
    if not len(among):
        raise ValueError(f"{state.path.name} has no untried item; add some with kernelucb add")
    frame = engine.model.frame([{}] if contexts is None else contexts)
    found = []
    for row in range(frame.shape[0]):
        for at, mean, width in engine.top(frame[row : row + 1], count, among):
            item = engine.items[at]
            shown = {"id": item.id, "title": item.title, "mean": mean, "width": width}
            if contexts is None:
                found.append(shown | {"rewards": int(rewards[at])})
            else:
                found.append({"row": row + 1} | shown)
    notes = [note for context in contexts or () for note in engine.notes_on(context)]
    rules = engine.model.columns.rules
    given = dict.fromkeys(name for context in contexts or () for name in respelt(context, rules))
    new = [name for name in given if name not in rules]
    if new and not engine.columns.rules:
        notes.append(f"Not used yet, as the model has learnt no reward with them: {listed(new)}")
    if not rewards.any():
        notes.append("No rewards yet, so these are only chosen to differ from each other.")
    if not engine.model.learner.regression.is_exact:
        notes.append("The state has so many rewards that the model is approximate. All are used.")
    return found, list(dict.fromkeys(notes))
