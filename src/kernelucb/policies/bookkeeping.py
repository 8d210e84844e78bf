"""What a policy keeps beside what it has learnt: its pending choices, its offers, and a journal."""

import copy
import uuid
import warnings
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Any, Protocol, TypeAlias

import numpy as np

from kernelucb import _checks
from kernelucb._arms import (
    ArmSet,
    Names,
    Played,
    Pool,
    as_arms,
    pool_of,
    remembered,
    view,
)
from kernelucb._types import State


@dataclass(frozen=True)
class Choice:
    """One decision. Hand it back to `update` with its reward.

    Attributes
    ----------
    arm : int
        The chosen arm's row among those on offer.
    id : int
        The decision's serial number, from 0.
    level : int or None
        The level in which SupKernelUCB will store the reward, if it will.
    probability : float or None
        The exact probability with which SquareCB or KernelBandit picked this arm.

    Examples
    --------
    >>> from kernelucb import LinUCB
    >>> LinUCB().select([[0.1], [0.9]])
    Choice(arm=1, id=0, level=None)
    """

    arm: int
    id: int
    level: int | None
    _policy: str = field(repr=False, compare=False)
    probability: float | None = field(default=None, repr=False)


# The counts of choices made and discarded, and one that may be removed next, with its context.
Mark: TypeAlias = tuple[int, int, tuple[Choice, Played] | None]


class PendingChoices:
    """Each is kept with the context that it played. `identity` marks them as this policy's."""

    def __init__(self) -> None:
        self.identity = uuid.uuid4().hex
        self.made = self.discarded = 0
        self.waiting: dict[int, tuple[Choice, Played]] = {}

    def add(self, choice: Choice, played: Played) -> None:
        if choice.level is not None:
            played = played._replace(level=choice.level)
        self.waiting[choice.id] = choice, played
        self.made += 1

    def played(self, choice: Choice) -> Played:
        """The context of a choice that this policy made, and that has had no reward yet."""
        if not isinstance(choice, Choice):
            raise ValueError(f"choice must be what select() returned, got {choice!r}")
        found = self.waiting.get(choice.id)
        if found and found[0] is choice:
            return found[1]
        if choice._policy != self.identity:
            raise ValueError("choice was made by another policy")
        if found is None and choice.id < self.made:
            raise ValueError(f"choice {choice.id} was already used; each takes one reward")
        if found is None or found[0] != choice:
            raise ValueError(f"choice {choice.id} was altered, or made after the policy was saved")
        return found[1]

    def passed_over(self) -> int:
        """How many are older than some choice that has had its reward."""
        latest = zip(reversed(self.waiting), count(self.made - 1, -1))
        return len(self.waiting) - sum(1 for _ in takewhile(lambda ids: ids[0] == ids[1], latest))

    def rewind(self, mark: Mark) -> None:
        """Drop the choices that were made after this mark, and put back the one that it holds."""
        made, discarded, removed = mark
        waiting = self.waiting | ({removed[0].id: removed} if removed else {})
        self.waiting = {serial: waiting[serial] for serial in sorted(waiting) if serial < made}
        self.made = made
        self.discarded = discarded


FEWEST_MISSING = 50  # rewards, which say anything of how rewards are reported


def seem_unreported(missing: int, given: int, are_equal: bool) -> bool:
    """Whether rewards seem to be reported only when they are good.

    `missing` counts the choices that were passed over: a later one has its reward, and they do not.
    """
    only_clicks = given >= 5 and are_equal and missing >= FEWEST_MISSING
    return only_clicks or missing >= 4 * max(given, FEWEST_MISSING)


_MOST_ROUNDS, _MOST_ARMS = 32, 320  # in one pool


class Forecast:
    """The arms of rounds to come, as subsets of pools that each span a few rounds.

    `offers[i]` is expected in the decision with the serial number `first + i`.
    """

    def __init__(self, offers: Any, first: int) -> None:
        self._offers = _checks.rounds_of_arms(offers, "offers")
        self._first = first
        self._offers.flags.writeable = False
        n_arms = self._offers.shape[1]
        self._span = min(_MOST_ROUNDS, _MOST_ARMS // n_arms)
        self._rows = np.arange(self._span * n_arms).reshape(-1, n_arms)
        self._pool: tuple[int, Pool] | None = None

    def match(self, arms: Any, serial: int) -> ArmSet | None:
        """These arms as a subset of their pool, if they are the ones that were expected."""
        at = serial - self._first
        if not (at < len(self._offers) and self._span > 3 and type(arms) is np.ndarray):
            return None
        expected = self._offers[at]
        alike = arms.shape == expected.shape and arms.dtype == expected.dtype
        if not (alike and arms.tobytes() == expected.tobytes()):
            return None
        start = at - at % self._span
        if self._pool is None or self._pool[0] != start:
            contexts = self._offers[start : start + self._span].reshape(-1, expected.shape[1])
            self._pool = start, Pool(contexts, lasting=False, announced=True)
        return view(self._pool[1], self._rows[at - start])


class Offers:
    """The contexts' dimension and the first DataFrame's columns, once they are known."""

    def __init__(self, dimension: int | None = None, columns: Names = None) -> None:
        self.forecast: Forecast | None = None
        self.rewind(dimension, columns)

    def rewind(self, dimension: int | None, columns: Names) -> None:
        self.dimension = dimension
        self.columns = columns
        self._last: ArmSet | None = None

    def checked(self, arms: Any, serial: int | None = None) -> ArmSet:
        """The arms as a set, which the decision with this serial number may have expected."""
        if self._last is not None and arms is self._last:
            return self._last
        if self.forecast and serial is not None:
            arms = self.forecast.match(arms, serial) or arms
        offer = as_arms(arms, self._last, self.columns)
        self.check_dimension(pool_of(offer).contexts.shape[1], "arms")
        return offer

    def check_dimension(self, dimension: int, name: str) -> None:
        if self.dimension not in (None, dimension):
            raise ValueError(
                f"{name} have dimension {dimension}, but this policy has seen contexts with "
                f"{self.dimension} features"
            )

    def note(self, offer: ArmSet) -> None:
        """Remember the arms that a choice was made among."""
        if offer is not self._last:
            self.dimension = pool_of(offer).contexts.shape[1]
            self._last = offer
            self.columns = remembered(self.columns, pool_of(offer).columns)


LONGEST = 128  # rewards between two copies: more make the undoing slower, fewer each round

Calls: TypeAlias = list[tuple[str, tuple[Any, ...]]]  # each method's name, and its arguments


class Learning(Protocol):
    def _state(self) -> State: ...
    def _restore(self, state: State) -> None: ...


class Journal:
    """A copy of what a policy had learnt, and the calls that it has learnt from since.

    A policy changes only inside `with journal.begin(...)`. If that block does not finish, its
    `checkpoint` stays, and the policy must `roll_back` before anything else.

    A regressor changes many arrays in one update, and Ctrl-C can strike between any two. So nothing
    in it is trusted after an exception: it is built again from the copy and the calls.
    """

    def __init__(self) -> None:
        self.checkpoint: tuple[State, Calls, int, Any] | None = None
        self._learnt: State | None = None
        self._calls: Calls = []
        self._rewards = 0  # at least as many as the calls hold

    def begin(self, policy: Learning, bookkeeping: Any) -> "Journal":
        """Take a checkpoint, at O(1). `roll_back` will return the `bookkeeping`."""
        if self._learnt is None:
            self._learnt = copy.deepcopy(policy._state())
        self.checkpoint = self._learnt, self._calls, len(self._calls), bookkeeping
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: object, value: object, traceback: object) -> None:
        if error is None:
            self.checkpoint = None

    def call(self, policy: Learning, method: str, arguments: tuple[Any, ...], rewards: int) -> None:
        """Call the policy's method that learns from so many rewards, and note the call."""
        getattr(policy, method)(*arguments)
        self._rewards += rewards
        if self._rewards <= LONGEST:
            self._calls.append((method, arguments))
        else:
            self._learnt = copy.deepcopy(policy._state())
            self._calls = []
            self._rewards = 0

    def roll_back(self, policy: Learning) -> Any:
        """Give the policy what it had learnt at the checkpoint, which stays until it is cleared."""
        assert self.checkpoint
        self._learnt, self._calls, count, bookkeeping = self.checkpoint
        del self._calls[count:]
        with warnings.catch_warnings(action="ignore"):  # they were given the first time
            policy._restore(copy.deepcopy(self._learnt))
            for method, arguments in self._calls:
                getattr(policy, method)(*arguments)
        return bookkeeping
