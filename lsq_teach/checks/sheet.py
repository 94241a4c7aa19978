"""One student's question sheet: their data and the form of each answer, with nothing that judges.

An exam hands out sheets, and a grader's sandbox holds one. A sheet is JSON, so no code is in it.
"""

import copy
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from .answers import Answer, collect
from .compare import Unreadable
from .questions import Choice, Data, Function, Number, Question, Share
from .stream import Stream
from .verdict import Hints, Verdict

EXAM_FILE = "{}_exam.dat"
VARIANT = "exam variant {}"
VARIANTS = 4096  # of an exam's data. Handed-in exams depend on this number.


def variant(name: str, student_id: str | int) -> str:
    """Which of an exam's sheets an id gets. It serves as the id that the data are drawn for."""
    return VARIANT.format(int(Stream(name, student_id).uniform("variant", 1)[0] * VARIANTS))


def encode(value: Any) -> Any:
    """Data, or the arguments of a trial, as JSON that keeps their types."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        return {kind: value.tolist(), "dtype": value.dtype.str}
    if isinstance(value, Data):
        return {"data": {key: encode(entry) for key, entry in vars(value).items()}}
    if isinstance(value, dict):
        return {"dict": [encode(pair) for pair in value.items()]}
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [encode(part) for part in value]}
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(
        f"a {type(value).__name__} cannot be handed to a student. Use numbers, texts and numpy "
        "arrays, or lists, dicts and Data of those"
    )


def decode(stored: Any) -> Any:
    """The inverse of `encode`."""
    match stored:
        case {"array": values, "dtype": dtype}:
            return np.array(values, dtype)
        case {"scalar": value, "dtype": dtype}:
            return np.array(value, dtype)[()]
        case {"data": entries}:
            return Data(**{key: decode(entry) for key, entry in entries.items()})
        case {"dict": pairs}:
            return dict(map(decode, pairs))
        case {"list": parts}:
            return list(map(decode, parts))
        case {"tuple": parts}:
            return tuple(map(decode, parts))
    return stored


def _zeros_like(answer: Any) -> Any:
    """A worked answer with nothing left of it but its shape."""
    ((kind, content),) = answer.items()
    if kind == "numbers":
        return {kind: np.zeros(np.shape(content), int).tolist()}
    return {kind: "" if kind == "text" else [_zeros_like(part) for part in content]}


def form_of(question: Question, target: Answer, data: Data) -> dict[str, Any]:
    """What is needed to collect an answer, and to tell if it is the kind of thing asked for."""
    form = {"shape": _zeros_like(target)}
    if isinstance(question, Function):
        return form | {"trials": encode(question.trials(data))}
    if isinstance(question, Choice):
        return form | {"options": sorted(question.options)}
    return form | {"share": isinstance(question, Share)}


def _hollow(name: str, form: dict[str, Any]) -> Question:
    """A question that can collect and read an answer, and that knows none."""
    fields: dict[str, Any] = {"name": name, "right": lambda *_: None}
    if "trials" in form:
        return Function(**fields, trials=lambda data: decode(form["trials"]))
    if "options" in form:
        return Choice(**fields, options=form["options"])
    return (Share if form["share"] else Number)(**fields)


class Sheet:
    """`data` is the student's own copy: changing it changes no check."""

    def __init__(self, name: str, student_id: str | int, sheet: dict[str, Any]) -> None:
        questions = {key: _hollow(key, form) for key, form in sheet["forms"].items()}
        self._shapes = {key: form["shape"] for key, form in sheet["forms"].items()}
        self._points = sheet["points"]
        self._open(name, student_id, questions, decode(sheet["data"]))

    def _open(
        self, name: str, student_id: str | int, questions: dict[str, Question], data: Data
    ) -> None:
        self.name = name
        self.student_id = student_id
        self.questions = questions
        self._data = data
        self.data = public(data)

    def __repr__(self) -> str:
        points = ", ".join(f"{name} {worth:g}" for name, worth in self._points.items())
        return f"Exam {self.name}, with the data for {self.student_id!r}\nPoints: {points}"

    def _question(self, name: str) -> Question:
        if not isinstance(name, str) or name not in self.questions:
            raise ValueError(f"Name the exercise first, in quotes: one of {list(self.questions)}.")
        return self.questions[name]

    def trials(self, name: str) -> list[tuple] | None:
        """The arguments that a function is tried on. None if the answer is not a function."""
        question = self._question(name)
        return question.trials(self._data) if isinstance(question, Function) else None

    def collect(self, name: str, value: Any) -> Answer:
        """An answer as plain data. A function is tried on its inputs here."""
        return collect(value, self.trials(name))

    def judge(self, name: str, answer: Answer) -> Verdict:
        """Whether a collected answer is the kind of thing asked for."""
        if answer is None:
            return Verdict(name, "not attempted")
        try:
            self._question(name).distance(answer, self._shapes[name])
        except Unreadable as error:
            return Verdict(name, "wrong form", str(error))
        return Verdict(name, "form accepted", "In an exam, a check does not say if it is right.")

    def check(self, name: str, value: Any) -> Verdict:
        """The verdict on `value` as the answer to the exercise of this name."""
        return self.judge(name, self.collect(name, value))

    def hint(self, name: str, number: int | None = None) -> Hints:
        """An exam has none."""
        self._question(name)
        return Hints({"An exam has no hints.": ""})


def public(data: Data) -> Data:
    """A copy of the data, without the entries whose names begin with an underscore."""
    entries = {key: value for key, value in vars(data).items() if not key.startswith("_")}
    copies = {k: public(v) if isinstance(v, Data) else copy.deepcopy(v) for k, v in entries.items()}
    return Data(**copies)


def open_exam(file: Path, name: str, student_id: str | int) -> Sheet:
    """The sheet for this id, from a zip archive that has one JSON file for each variant."""
    try:
        with zipfile.ZipFile(file) as archive:
            return Sheet(name, student_id, json.loads(archive.read(variant(name, student_id))))
    except (FileNotFoundError, zipfile.BadZipFile):
        raise ValueError(
            f"The exam's data are missing or damaged. Put {file.name}, from the hand-out, in the "
            "same folder as this notebook."
        ) from None
