"""The kinds of question. One of these, in a question file, holds all that a check knows."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from .._numerics.inputs import Array
from .answers import Answer, plain
from .compare import Tolerance, Unreadable, Within, allowed, is_rounded, side_by_side
from .mistakes import Mistake
from .stream import Stream

Data = SimpleNamespace
Method = Callable[..., Any]
NOT_A_FRACTION = "Give a fraction between 0 and 1, not as a percentage or a count."


@dataclass(frozen=True, kw_only=True)
class Written:
    """A question that a person marks."""

    points: float = 1

    def __post_init__(self) -> None:
        _check_points(self.points)


def _check_points(points: Any) -> None:
    if not isinstance(points, int | float) or not 0 <= points < np.inf:
        raise ValueError(f"points={points!r} is not a number of 0 or more")


@dataclass(frozen=True, kw_only=True)
class Question(ABC):
    """One checked exercise. It takes its `name` from the variable that it is assigned to.

    `data(stream, d)` returns a dict of new entries for the student's data, where `d` holds those
    of the questions above. `also` lists other methods whose answers count as right. `earlier`
    gives, by edition, the fields that had other values up to that edition.
    """

    right: Method
    hints: Sequence[str] = ()
    mistakes: Mapping[Mistake, Method | Sequence[Method]] = field(default_factory=dict)
    points: float = 1
    data: Callable[[Stream, Data], Mapping[str, Any]] | None = None
    also: Sequence[Method] = ()
    earlier: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    name: str = ""

    def __post_init__(self) -> None:
        _check_points(self.points)
        if isinstance(self.hints, str) or not all(isinstance(hint, str) for hint in self.hints):
            raise ValueError('hints must be a list of texts: hints=["…", "…"]')
        if not isinstance(self.mistakes, Mapping) or not all(
            isinstance(mistake, Mistake) for mistake in self.mistakes
        ):
            raise ValueError("mistakes must be a dict: {Mistake(name, advice): method}")
        methods = [self.right, *self.also, *(method for _, method in self.wrong_methods)]
        if not all(map(callable, methods)) or not (self.data is None or callable(self.data)):
            raise ValueError("right, data and each mistake must be a function, as in lambda d: …")
        for edition, fields in self.earlier.items():
            if not isinstance(edition, int) or edition < 1 or {"name", "points"} & set(fields):
                raise ValueError("earlier goes by edition, from 1, and cannot change the points")
            self.in_edition(edition)

    def in_edition(self, edition: int) -> Self:
        """The question as it stood in a hand-out of this edition."""
        changes: dict[str, Any] = {}
        for last in sorted(self.earlier, reverse=True):
            if edition <= last:
                changes |= self.earlier[last]
        return replace(self, **changes, earlier={}) if self.earlier else self

    @cached_property
    def wrong_methods(self) -> list[tuple[Mistake, Method]]:
        """Each way of making each mistake."""
        return [
            (mistake, method)
            for mistake, ways in self.mistakes.items()
            for method in (ways if isinstance(ways, Sequence) else [ways])
        ]

    def worked(self, method: Method, data: Data) -> Answer:
        """The answer that `right`, or one of the `mistakes`, arrives at."""
        return plain(method(data))

    @abstractmethod
    def distance(self, answer: dict[str, Any], target: Any) -> float:
        """How many tolerances `answer` is from a `worked` one. Unreadable if its form differs."""

    def matches(self, answer: dict[str, Any], target: Any) -> bool:
        """Whether `answer` agrees with a `worked` one. Unreadable if its form differs."""
        return self.distance(answer, target) <= 1

    def nudge(self, answer: dict[str, Any], target: Any, data: Data) -> str:
        """What to say of a wrong answer that matches no known mistake."""
        return "That is not the one."


@dataclass(frozen=True, kw_only=True)
class Number(Question):
    """A number or an array. `right` and each mistake are functions of the student's data.

    `within` is an amount such as 0.01, a percentage such as "1%", or a list with one of those for
    each number of the answer. 0 asks for a whole number.
    """

    within: Within = "1%"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.tolerances:
            raise ValueError("within is an empty list")

    @cached_property
    def tolerances(self) -> list[Tolerance]:
        """One tolerance for all the numbers, or one for each."""
        if isinstance(self.within, list | tuple):
            return [Tolerance.read(one) for one in self.within]
        return [Tolerance.read(self.within)]

    def _allowed(self, wanted: Array) -> Array:
        room = allowed(self.tolerances, wanted)
        return np.where(room == 0, 0.1, room)  # a whole number, as arithmetic may leave it

    def _misses(self, answer: Answer, target: Any) -> Array:
        given, wanted = side_by_side(answer, target)
        with np.errstate(over="ignore"):
            return abs(given - wanted) / self._allowed(wanted)

    def _rounding_explains(self, answer: Answer, target: Any) -> bool:
        """Whether every number that misses is the right one with digits left off."""
        given, wanted = side_by_side(answer, target)
        wrong = self._misses(answer, target) > 1
        if (allowed(self.tolerances, wanted)[wrong] == 0).any():  # a whole number was asked for
            return False
        return is_rounded(given[wrong], wanted[wrong]) or is_rounded(given, wanted)

    def distance(self, answer: dict[str, Any], target: Any) -> float:
        return float(self._misses(answer, target).max(initial=0))

    def nudge(self, answer: dict[str, Any], target: Any, data: Data) -> str:
        good = self._misses(answer, target) <= 1
        if "numbers" in answer and self.matches({"numbers": np.flip(answer["numbers"])}, target):
            return "The numbers are in the wrong order."
        if self._rounding_explains(answer, target):
            return "It is rounded too far for the precision asked for. Keep more digits."
        if 2 * good.sum() >= good.size:
            places = ", ".join(map(str, np.flatnonzero(~good)[:10]))
            return f"Partly right. Look again at position {places}, counting from 0."
        return "It matches no mistake that the check knows. Retrace your steps, or ask for a hint."


class Share(Number):
    """One or more fractions. A simulated one scatters too much for its percentage to be matched."""

    def distance(self, answer: dict[str, Any], target: Any) -> float:
        given, _ = side_by_side(answer, target)
        miss = super().distance(answer, target)
        if miss > 1 and (given.min() < 0 or given.max() > 1):
            raise Unreadable(NOT_A_FRACTION)
        return miss

    def nudge(self, answer: dict[str, Any], target: Any, data: Data) -> str:
        given, wanted = side_by_side(answer, target)
        if (abs(1 - given - wanted) <= self._allowed(wanted)).all():
            return "This is the share of the other outcome. Check which way your inequality points."
        if (abs(given / 100 - wanted) <= np.minimum(self._allowed(wanted), wanted / 4)).all():
            return NOT_A_FRACTION
        return super().nudge(answer, target, data)


@dataclass(frozen=True, kw_only=True)
class Function(Number):
    """A function. `right` and each mistake take the same arguments as the student's function.

    `trials` gives a list of tuples of arguments from the student's data.
    """

    trials: Callable[[Data], list[tuple]]
    within: Within = "0.01%"

    def worked(self, method: Method, data: Data) -> Answer:
        trials = self.trials(data)
        if not (isinstance(trials, list) and trials and all(isinstance(t, tuple) for t in trials)):
            raise ValueError("trials must return a list of tuples, as in [(x, y), (2 * x, y)]")
        return {"results": [plain(method(*copy.deepcopy(arguments))) for arguments in trials]}

    def _allowed(self, wanted: Array) -> Array:
        """A result may hold rounding error in place of a zero, as sin(π) does."""
        noise = 1e-9 * min(1, abs(wanted).max(initial=0) or 1)
        return np.maximum(super()._allowed(wanted), noise)

    def _distances(self, answer: dict[str, Any], target: Any) -> list[float]:
        if "error" in answer:
            raise Unreadable(f"Your function raised {answer['error']}")
        if "results" not in answer:
            raise Unreadable(f"Pass the function itself, as {self.name} with no brackets after it.")
        if not any(answer["results"]):
            raise Unreadable(
                "Your function returns nothing. End it with a return statement: printing "
                "the result, or storing it in a variable, does not hand it back."
            )
        pairs = zip(answer["results"], target["results"], strict=True)
        try:
            return [Number.distance(self, *pair) for pair in pairs]
        except Unreadable as error:
            raise Unreadable(f"Look at what your function returns. {error}") from None

    def distance(self, answer: dict[str, Any], target: Any) -> float:
        return max(self._distances(answer, target))

    def nudge(self, answer: dict[str, Any], target: Any, data: Data) -> str:
        passes = [distance <= 1 for distance in self._distances(answer, target)]
        if all(map(self._rounding_explains, answer["results"], target["results"])):
            return "Your function rounds its result. Return it with all its digits."
        if len(passes) > 1 and all(result == answer["results"][0] for result in answer["results"]):
            return "It returns the same for every input. Use its arguments, not notebook variables."
        with np.printoptions(precision=4, threshold=12, legacy="1.25"):
            failing = ", ".join(map(repr, self.trials(data)[passes.index(False)]))
        count = f"{sum(passes)} of {len(passes)}"
        return f"It is right for {count} inputs. One that it gets wrong:\n{self.name}({failing})"


@dataclass(frozen=True, kw_only=True)
class Choice(Question):
    """One of a few words or letters. `right` and each mistake are functions of the data."""

    options: Sequence[str]

    def distance(self, answer: dict[str, Any], target: Any) -> float:
        given = _bare(answer.get("text", ""))
        if given not in map(_bare, self.options):
            raise Unreadable(f"Answer with one of {', '.join(map(repr, self.options))}, in quotes.")
        return 0 if given == _bare(target["text"]) else np.inf


def _bare(option: str) -> str:
    return option.strip(" ().").casefold()
