"""What all policies share: they choose, await the rewards, survive an interruption, and save."""

import inspect
import math
import os
from typing import Any

import numpy as np

from kernelucb import _checks, _files
from kernelucb._arms import ArmSet, Played
from kernelucb._types import State
from kernelucb.policies import file_format
from kernelucb.policies.choice import Choice, PendingChoices
from kernelucb.policies.journal import Journal
from kernelucb.policies.offers import Offers


class Policy:
    """The base of all policies. Yours needs only `choose(arms)` and `learn(context, reward)`.

    `choose` gets the checked arms as an `ArmSet`, and returns the row to play. `learn` gets a
    played 1 × d context with its reward, whenever that comes. Callers use `select` and `update`.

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

    def __init__(self, seed: int | None = None) -> None:
        self.seed = None if seed is None else _checks.whole(seed, "seed", 0, math.inf)
        self._generator = None if seed is None else np.random.default_rng(self.seed)
        self._random_state: Any = None  # from before the current call's first draw
        self._pending, self._offers, self._journal = PendingChoices(), Offers(), Journal()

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
            arm, level, *probability = self._choose(offer)
            choice = Choice(int(arm), pending.made, level, pending.identity, *probability)
            pending.add(choice, offer._played(choice.arm))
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
        played, reward = self._pending.played(choice), _checks.finite(reward, "reward")
        with self._undoable((choice, played)):
            self._journal.call(self, "_learn", (played, choice.level, reward), 1)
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

    @property
    def pending(self) -> tuple[Choice, ...]:
        """The choices that still await a reward, oldest first."""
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
        state = file_format.described(self)
        # Resuming first means that a state which cannot be resumed never replaces a good file.
        with self._undoable():
            file_format.resume(self, state)
        _files.write_archive(path, file_format.FORMAT, file_format.VERSION, state)

    def _choose(self, arms: ArmSet) -> tuple[Any, ...]:
        """The arm to play, the level that will learn from it, and its probability if known."""
        arm = self._own("choose")(arms)
        return _checks.whole(arm, "what choose returns", 0, len(arms) - 1), None

    def _learn(self, played: Played, level: int | None, reward: float) -> None:
        """Learn from one reward, in the level that `_choose` gave."""
        self._own("learn")(played.context, reward)

    def _own(self, method: str) -> Any:
        if not hasattr(self, method):
            needs = "choose(arms) and learn(context, reward)"
            raise TypeError(f"{type(self).__name__} has no {method}; a policy needs {needs}")
        return getattr(self, method)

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

    def _recover(self) -> None:
        """If the last block did not finish, undo it. This may be interrupted and repeated."""
        if self._journal.checkpoint is not None:
            with self._journal:
                mark, dimension, columns = self._journal.roll_back(self)
                self._pending.rewind(mark)
                self._offers.rewind(dimension, columns)
                if self._generator and self._random_state:
                    self._generator.bit_generator.state = self._random_state
