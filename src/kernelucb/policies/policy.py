"""What all policies share: they choose, await the rewards, survive an interruption, and save."""

import inspect
import math
import os
import traceback
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kernelucb import _checks, _files
from kernelucb._arms import (
    TIE,
    ArmSet,
    Played,
    as_played,
    tied_for_best,
)
from kernelucb._types import Floats, State
from kernelucb.confidence import _Rule
from kernelucb.kernels._base import as_kernel
from kernelucb.kernels._specs import to_spec
from kernelucb.policies.bookkeeping import Choice, Forecast, Journal, Offers, PendingChoices
from kernelucb.ridge.approximate import Nystrom

FORMAT, VERSION = "kernelucb policy", 5
# The library's policies, by the two names that a file has for each. These never change.
STABLE_NAMES: dict[tuple[str, str], type["Policy"]] = {}


class Pick(NamedTuple):
    """What `choose` returns if its `Choice` is to say more than the arm."""

    arm: int
    level: int | None = None
    probability: float | None = None


class Policy:
    """The base of all policies. Yours needs only `choose(arms)` and `learn(context, reward)`.

    `choose` gets the checked arms as an `ArmSet`, and returns the row to play. `learn` gets a
    played 1 × d context with its reward, whenever that comes. Callers use `select` and `update`.
    The library's own policies are written in the same way. If `learn` has a third parameter named
    `played`, it gets the arm's `row` in the whole `ArmSet` there, and the choice's `level`.

    For `save` to work, keep each argument of the constructor as an attribute of the same name, and
    list in `learnt` the attributes that change. Those may hold numbers, text and arrays, and lists
    and dicts of them. They are also what is put back if a call is interrupted.

    Parameters
    ----------
    seed : int, optional
        Of `rng`, the generator for the policy's random choices.

    Examples
    --------
    >>> class Longest(Policy):
    ...     learnt = ("total",)
    ...
    ...     def __init__(self):
    ...         super().__init__()
    ...         self.total = 0.0
    ...
    ...     def choose(self, arms):
    ...         return (arms.contexts**2).sum(axis=1).argmax()
    ...
    ...     def learn(self, context, reward):
    ...         self.total += reward
    >>> policy = Longest()
    >>> policy.update(choice := policy.select([[0.1], [0.9]]), reward=0.5)
    >>> choice.arm, policy.total
    (1, 0.5)
    """

    learnt: tuple[str, ...] | None = None
    _saved_as: ClassVar[str]
    _solves_ahead: ClassVar[bool] = False  # whether `expect` makes it quicker

    def __init_subclass__(cls, saved_as: str | None = None, **others: Any) -> None:
        """A policy of the library gives `saved_as`, which its files have in place of a module."""
        super().__init_subclass__(**others)
        cls._saved_as = saved_as or cls.__module__
        if saved_as:
            STABLE_NAMES[saved_as, cls.__name__] = cls

    def __init__(self, seed: int | None = None) -> None:
        self.seed = None if seed is None else _checks.whole(seed, "seed", 0, math.inf)
        self._generator = None if seed is None else np.random.default_rng(self.seed)
        self._random_state: Any = None  # from before the current call's first draw
        self._pending = PendingChoices()
        self._offers = Offers()
        self._journal = Journal()
        self._wants_played = "played" in inspect.signature(self.learn).parameters

    def choose(self, arms: ArmSet) -> int | Pick:
        """The row to play. A subclass writes this, and callers use `select`."""
        raise self._lacks("choose")

    def learn(self, context: Any, reward: float, *more: Any, **named: Any) -> None:
        """Learn a played context's reward. A subclass writes this, and callers use `update`."""
        raise self._lacks("learn")

    def select(self, arms: Any) -> Choice:
        """Choose one of the arms on offer. The policy learns nothing until `update`.

        Parameters
        ----------
        arms : ArmSet, or array of shape (N, d), dense or sparse
            One context a row. N may change from round to round, but d may not. A DataFrame's
            columns are matched by name with those of the first one that the policy was given.

        Returns
        -------
        Choice

        Examples
        --------
        >>> from kernelucb import LinUCB
        >>> LinUCB().select([[0.1], [0.9]]).arm
        1
        """
        self._recover()
        pending = self._pending
        offer = self._offers.checked(arms, pending.made)
        with self._undoable():
            pick = self.choose(offer)
            arm, level, probability = pick if type(pick) is Pick else (pick, None, None)
            if type(arm) is not int or not 0 <= arm < len(offer):
                arm = _checks.whole(arm, "what choose returns", 0, len(offer) - 1)
            choice = Choice(arm, pending.made, level, pending.identity, probability)
            pending.add(choice, as_played(offer, arm))
            self._offers.note(offer)
        return choice

    def update(self, choice: Choice, reward: float) -> None:
        """Learn a choice's reward: at any later time, in any order, and once for each choice.

        Parameters
        ----------
        choice : Choice
            What `select` returned.
        reward : float
            Higher is better.

        Examples
        --------
        >>> from kernelucb import LinUCB
        >>> policy = LinUCB()
        >>> first, second = policy.select([[1.0]]), policy.select([[2.0]])
        >>> policy.update(second, reward=0.7)
        >>> policy.pending == (first,)
        True
        """
        self._recover()
        played = self._pending.played(choice)
        reward = _checks.finite(reward, "reward")
        with self._undoable((choice, played)):
            more = (played,) if self._wants_played else ()
            self._journal.call(self, "learn", (played.context, reward, *more), rewards=1)
            del self._pending.waiting[choice.id]

    def discard(self, choice: Choice) -> None:
        """Stop waiting for a reward that will never come.

        Parameters
        ----------
        choice : Choice
            One of the `pending` choices.

        Examples
        --------
        >>> from kernelucb import LinUCB
        >>> policy = LinUCB()
        >>> policy.discard(policy.select([[1.0]]))
        >>> policy.pending
        ()
        """
        self._recover()
        with self._undoable((choice, self._pending.played(choice))):
            del self._pending.waiting[choice.id]
            self._pending.discarded += 1

    def expect(self, offers: Any) -> None:
        """Announce the arms of the next rounds, as a simulation can, to make them quicker.

        An exact policy then solves for up to 32 rounds at once. That changes no choice, except
        between arms that tie to within rounding. A round whose arms turn out otherwise is played as
        usual. It does not help with more than 80 arms a round, and `save` forgets it.

        Parameters
        ----------
        offers : array of shape (rounds, N, d)
            The arrays that the next calls of `select` will be given, in order.

        Examples
        --------
        >>> import numpy as np
        >>> from kernelucb import LinUCB
        >>> policy, offers = LinUCB(), np.random.default_rng(0).random((100, 6, 3))
        >>> policy.expect(offers)
        >>> for arms in offers:
        ...     policy.update(policy.select(arms), reward=0.5)
        """
        self._recover()
        forecast = Forecast(offers, self._pending.made)
        self._offers.forecast = forecast if self._solves_ahead else None

    @property
    def pending(self) -> tuple[Choice, ...]:
        """The choices that still await a reward, oldest first."""
        if not self._is_choosing_or_learning():
            self._recover()
        return tuple(choice for choice, _ in self._pending.waiting.values())

    @property
    def rng(self) -> np.random.Generator:
        """The generator for random choices. It is saved, and its draws can be undone."""
        if self._generator is None:
            raise ValueError("a policy that draws at random needs a seed; give one to Policy")
        if self._random_state is None:
            self._random_state = self._generator.bit_generator.state
        return self._generator

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy to one file, which is whole or absent. `load` has an example.

        The file holds the settings, what was learnt, the random state and the pending choices.
        Saving refits the policy, at O(m³) for m distinct contexts, so that it goes on exactly as a
        loaded copy does.

        Parameters
        ----------
        path : path
            The file, which is in NumPy's `.npz` format, without pickle.
        """
        self._recover()
        if self.learnt is None and type(self)._state is Policy._state:
            advice = 'name the attributes that change, as in learnt = ("counts", "sums")'
            raise ValueError(f"{type(self).__name__} does not say what to save; {advice}")
        state = self._described()
        # Resuming first means that a state which cannot be resumed never replaces a good file.
        with self._undoable():
            self._resume(state)
        _files.write_archive(path, FORMAT, VERSION, state)

    def _best(self, scores: Floats, tolerance: float = TIE) -> int:
        """The highest score. Ties go to the lowest index, or at random if there is a seed."""
        tied = tied_for_best(scores, tolerance)
        if len(tied) == 1 or self.seed is None:
            return int(tied[0])
        return int(tied[self.rng.integers(len(tied))])

    @property
    def _round(self) -> int:
        """The number of the decision that is being made, from 1. Discarded ones do not count."""
        return self._pending.made - self._pending.discarded + 1

    def _lacks(self, method: str) -> TypeError:
        needs = "choose(arms) and learn(context, reward)"
        return TypeError(f"{type(self).__name__} has no {method}; a policy needs {needs}")

    def _described(self) -> State:
        """All of the policy but its caches, as its file holds it."""
        pending = self._pending
        return {
            "module": self._saved_as,
            "class": type(self).__name__,
            "settings": _as_plain_values(self._settings()),
            "identity": pending.identity,
            "decisions": pending.made,
            "discarded": pending.discarded,
            "dimension": self._offers.dimension,
            "columns": self._offers.columns,
            "rng": self._generator and self._generator.bit_generator.state,
            "pending": [
                [made.arm, made.id, played.level, played.context, played.row, made.probability]
                for made, played in pending.waiting.values()
            ],
            "learnt": self._state(),
        }

    def _resume(self, state: State) -> None:
        """Become the policy that `state` describes, whose settings are this one's."""
        self._restore(state["learnt"])
        self._offers = Offers(state["dimension"], tuple(state.get("columns") or ()) or None)
        if self._generator:
            self._generator.bit_generator.state = state["rng"]
        pending = self._pending
        pending.identity = state["identity"]
        pending.made = state["decisions"]
        pending.discarded = state["discarded"]
        pending.waiting = {
            serial: (self._choice(arm, serial, level, *chance), Played(context, row, level=level))
            for arm, serial, level, context, row, *chance in state["pending"]
        }

    def _state(self) -> State:
        """What was learnt, as plain values and arrays."""
        return {name: getattr(self, name) for name in self.learnt or ()}

    def _restore(self, state: State) -> None:
        """Replace what was learnt by what `_state` returned."""
        vars(self).update(state)

    def _settings(self) -> State:
        """The constructor's arguments that make this policy again."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def _choice(self, arm: int, serial: int, level: int | None, *chance: float | None) -> Choice:
        """A choice of this policy, as a file describes it."""
        return Choice(arm, serial, level, self._pending.identity, *chance)

    def _undoable(self, removed: tuple[Choice, Played] | None = None) -> Journal:
        """A block that takes effect whole or not at all. It may remove this pending choice."""
        self._random_state = None
        mark = self._pending.made, self._pending.discarded, removed
        return self._journal.begin(self, (mark, self._offers.dimension, self._offers.columns))

    def _is_choosing_or_learning(self) -> bool:
        """Whether the caller is this policy's own `choose` or `learn`, whose block is still open.

        The stack tells such a block from an interrupted one. A flag would not, as an interrupt
        could leave it set.
        """
        return self._journal.checkpoint is not None and any(
            frame.f_code.co_name in ("choose", "learn") and frame.f_locals.get("self") is self
            for frame, _ in traceback.walk_stack(inspect.currentframe())
        )

    def _recover(self) -> None:
        """If the last block did not finish, undo it. This may be interrupted and repeated."""
        if self._journal.checkpoint is not None:
            with self._journal:
                mark, dimension, columns = self._journal.roll_back(self)
                self._pending.rewind(mark)
                self._offers.rewind(dimension, columns)
                if self._generator and self._random_state:
                    self._generator.bit_generator.state = self._random_state


def _as_plain_values(settings: State) -> State:
    """A constructor's arguments for a file. A kernel from outside the library becomes None."""
    if "kernel" in settings:
        settings["kernel"] = to_spec(as_kernel(settings["kernel"]))
    if isinstance(settings.get("approximation"), Nystrom):
        settings["approximation"] = vars(settings["approximation"])
    if isinstance(settings.get("eta"), _Rule):
        settings["eta"] = settings["eta"]._spec()
    return settings
