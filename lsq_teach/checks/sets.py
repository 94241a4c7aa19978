"""What a student holds while working on a problem set: their data, the check and the hints."""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._numerics.inputs import whole_number
from .answers import Answer
from .compare import Unreadable, marking_failures
from .definition import QUESTION_FILE, Definition, beside_the_notebook, blaming, read, set_names
from .mistakes import Mistake, diagnosis
from .questions import Data, Question
from .sheet import EXAM_FILE, Sheet, encode, form_of, open_exam, public, variant
from .stream import Stream
from .verdict import Hints, Verdict

DEFAULT_ID = "self-study"


def problem_set(
    name: str, student_id: str | int = DEFAULT_ID, *, edition: int = 1, exam: bool = False
) -> Sheet:
    """Open a problem set, with the data that belong to this id.

    A notebook names the `edition` that it was handed out in, and so keeps its data and its checks.
    """
    if exam:
        return open_exam(Path(EXAM_FILE.format(name)), name, student_id)
    file = beside_the_notebook(name)
    if file is None:
        raise ValueError(
            f"There is no problem set {name!r}. If it came with a file "
            f"{QUESTION_FILE.format(name)}, put that in the same folder as this notebook. "
            f"The course's own sets are {', '.join(set_names())}."
        )
    return ProblemSet(read(file), student_id, edition=edition)


class ProblemSet(Sheet):
    """A sheet that knows the answers. With `exam`, its data are those of the id's exam sheet."""

    def __init__(
        self, definition: Definition, student_id: str | int, *, edition: int = 1, exam: bool = False
    ) -> None:
        name = definition.name
        if whole_number("edition", edition, 1) > definition.edition:
            raise ValueError(
                f"This notebook is edition {edition} of {name}, but the checks here stop at "
                f"{definition.edition}. Install the newest course, or fetch the hand-out again."
            )
        self.edition = edition
        self._file = definition.file
        self._student = student_id
        self._points = definition.points
        self._drawn_by: dict[str, str] = {}
        self._hints_shown: Counter[str] = Counter()
        self._worked: dict[tuple[str, Callable[..., Any]], Answer] = {}
        questions = {key: q.in_edition(edition) for key, q in definition.questions.items()}
        stream = Stream(name, variant(name, student_id) if exam else student_id)
        data = Data()
        for question in questions.values():
            self._draw(question, stream, data)
        self._open(name, student_id, questions, data)

    def __repr__(self) -> str:
        return f"Problem set {self.name}, with the data for {self.student_id!r}"

    def _blaming(self, name: str, doing: str) -> AbstractContextManager[None]:
        return blaming(self._file, name, f"in {doing} for the id {self._student!r}")

    def _draw(self, question: Question, stream: Stream, data: Data) -> None:
        with self._blaming(question.name, "its data"):
            entries = question.data(stream, data) if question.data else {}
            if not isinstance(entries, dict):
                raise ValueError('data must return a dict, such as {"x": x, "y": y}')
            if twice := set(entries) & set(vars(data)):
                raise ValueError(f"a question above has already drawn {min(twice)!r}")
            vars(data).update(entries)
            self._drawn_by |= dict.fromkeys(entries, question.name)

    def worked(self, name: str, method: Callable[..., Any] | None = None) -> Any:
        """The answer that a question's method gives on these data: by default, the right one."""
        question = self._question(name)
        method = method or question.right
        if (name, method) not in self._worked:
            mistakes = (f'the mistake "{m.name}"' for m, f in question.wrong_methods if f is method)
            with self._blaming(name, next(mistakes, "its right answer")), np.errstate(all="ignore"):
                self._worked[name, method] = question.worked(method, self._data)
        return self._worked[name, method]

    def distance(self, name: str, answer: dict[str, Any]) -> float:
        """How many tolerances an answer is from being right. Unreadable if it has another form."""
        question = self._question(name)
        methods = question.right, *question.also
        return min(question.distance(answer, self.worked(name, method)) for method in methods)

    def judge(self, name: str, answer: Answer) -> Verdict:
        """The verdict on a collected answer, in the notebook and in the grader alike."""
        question = self._question(name)
        if answer is None:
            return Verdict(name, "not attempted")
        try:
            if self.distance(name, answer) <= 1:
                return Verdict(name, "right")
            problem = ""
        except Unreadable as error:
            problem = str(error)
        if mistakes := self.mistakes_in(name, answer):
            return Verdict(name, "not yet right", diagnosis(mistakes), mistakes[0])
        problem = problem or question.nudge(answer, self.worked(name), self._data)
        return Verdict(name, "not yet right", problem)

    def mistakes_in(self, name: str, answer: dict[str, Any], only: str = "") -> list[Mistake]:
        """The known mistakes that give this answer, the nearest first. `only` names one to try."""
        question, given = self._question(name), marking_failures(answer)
        found = []
        for mistake, method in question.wrong_methods:
            if only and mistake.name != only:
                continue
            with suppress(Unreadable):
                target = marking_failures(self.worked(name, method))
                found.append((question.distance(given, target), mistake))
        found.sort(key=lambda pair: pair[0])
        return list(dict.fromkeys(mistake for distance, mistake in found if distance <= 1))

    def hint(self, name: str, number: int | None = None) -> Hints:
        """Show an exercise's hints so far and the next one, or those up to this number."""
        hints = self._question(name).hints
        if not hints:
            return Hints({"This exercise has no hints.": ""})
        so_far = self._hints_shown[name]
        wanted = so_far + 1 if number is None else whole_number("number", number, 1)
        self._hints_shown[name] = max(so_far, wanted)
        texts = list(hints[:wanted])
        if number is None and wanted < len(hints):
            texts[-1] += " (Ask again for the next.)"
        return Hints({f"Hint {n} of {len(hints)}.": text for n, text in enumerate(texts, 1)})

    def sheet(self) -> dict[str, Any]:
        """All that a `Sheet` needs, as JSON: no answer, mistake or hint."""
        forms = {}
        for name, question in self.questions.items():
            target = self.worked(name)
            with self._blaming(name, "its form"):
                forms[name] = form_of(question, target, self._data)
        entries = {}
        for key, value in vars(public(self._data)).items():
            with self._blaming(self._drawn_by.get(key, ""), f"the entry {key!r} of its data"):
                entries[key] = encode(value)
        return {"data": {"data": entries}, "forms": forms, "points": self._points}
