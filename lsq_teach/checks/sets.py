"""What a student holds while working on a problem set: their data, the check and the hints."""

import copy
import pkgutil
import re
from collections import Counter
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from .._numerics.inputs import whole_number
from .answers import Answer
from .questions import Question, Verdict, box, judge
from .stream import Stream

DEFAULT_ID = "self-study"


def set_names() -> list[str]:
    """The problem sets: every module here with a name such as ps3."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return sorted(module.name for module in modules if re.fullmatch(r"ps\d\w*", module.name))


def problem_set(name: str, student_id: str | int = DEFAULT_ID) -> "ProblemSet":
    """Open a problem set, with the data that belong to this id."""
    if name not in set_names():
        raise ValueError(f"There is no problem set {name!r}: choose from {', '.join(set_names())}.")
    return ProblemSet(name, student_id)


@dataclass(frozen=True, repr=False)
class Hint:
    """One hint, for display."""

    heading: str
    text: str

    def __repr__(self) -> str:
        return f"{self.heading} {self.text}"

    def _repr_html_(self) -> str:
        return box(self.heading, self.text, "#E69F00")


class ProblemSet:
    """`data` is the student's own copy: changing it does not change what counts as right."""

    def __init__(self, name: str, student_id: str | int) -> None:
        module = import_module(f"{__package__}.{name}")
        self.name, self.student_id = name, student_id
        self.questions: dict[str, Question] = {q.name: q for q in module.QUESTIONS}
        self._data = module.make_data(Stream(name, student_id))
        self.data = copy.deepcopy(self._data)
        self._hints_shown: Counter[str] = Counter()

    def __repr__(self) -> str:
        return f"Problem set {self.name}, with the data for {self.student_id!r}"

    def _question(self, name: str) -> Question:
        if not isinstance(name, str) or name not in self.questions:
            raise ValueError(f"Name the exercise first, in quotes: one of {list(self.questions)}.")
        return self.questions[name]

    def collect(self, name: str, value: Any) -> Answer:
        """An answer as plain data. A function is tried on its inputs here."""
        return self._question(name).collect(value, self._data)

    def judge(self, name: str, answer: Answer) -> Verdict:
        """The verdict on a collected answer."""
        return judge(self._question(name), answer, self._data)

    def check(self, name: str, value: Any) -> Verdict:
        """Say whether `value` answers the exercise, and if not, which mistake it shows."""
        return self.judge(name, self.collect(name, value))

    def hint(self, name: str, number: int | None = None) -> Hint:
        """Show the next hint for an exercise, or the one with this number."""
        hints = self._question(name).hints
        wanted = (
            self._hints_shown[name] + 1 if number is None else whole_number("number", number, 1)
        )
        self._hints_shown[name] = shown = min(wanted, len(hints))
        more = " (Ask again for the next.)" if number is None and shown < len(hints) else ""
        return Hint(f"Hint {shown} of {len(hints)}.", hints[shown - 1] + more)
