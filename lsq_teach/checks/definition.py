"""A problem set's folder: NAME.ipynb, the solution, and NAME_questions.py, the question file."""

import hashlib
import re
import traceback
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import course
from .questions import Question, Written
from .sheet import EXAM_FILE

QUESTION_FILE = "{}_questions.py"
_ENDING = QUESTION_FILE.format("")
FILES = "files"  # the subfolder that goes to the students as it is
NOT_THE_SET = (
    "{} is the hand-out, not the set. Name the folder that it was released from, whose notebook "
    "has your solutions."
)
_BLOCK = re.compile(r"^(\w+) *= *(?:Number|Share|Function|Choice|Written)\(", re.MULTILINE)


class SetError(ValueError):
    """A mistake in a problem set's own files."""


@contextmanager
def blaming(file: Path, name: str, doing: str) -> Iterator[None]:
    """Turn any error into one that names the question, and the line of the question file."""
    try:
        yield
    except Exception as error:
        lines = _lines_in(file, error)
        where = file.name + "".join(f", line {line}" for line in lines[-1:])
        raise SetError(f"{where}, question {name}, {doing}: {_describe(error)}") from None


def _lines_in(file: Path, error: Exception) -> list[int]:
    """The lines of the file that an error passed through, outermost first."""
    if isinstance(error, SyntaxError) and error.filename == str(file):
        return [error.lineno or 1]
    frames = traceback.walk_tb(error.__traceback__)
    return [line for frame, line in frames if frame.f_code.co_filename == str(file)]


def _describe(error: Exception) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    if isinstance(error, FileNotFoundError):
        text += f' Keep it in {FILES}/, and open Path(__file__).parent / "{FILES}" / its name.'
    return text if type(error) is ValueError else f"{type(error).__name__}: {text}"


@dataclass(frozen=True)
class Definition:
    """A question file, once it has been run. `questions` are those of the newest edition."""

    name: str
    file: Path
    questions: dict[str, Question]
    written: dict[str, Written]

    @property
    def notebook(self) -> Path:
        """The solution."""
        return self.file.with_name(self.file.name.removesuffix(_ENDING) + ".ipynb")

    @property
    def files(self) -> list[Path]:
        """The data files and pictures that students get."""
        found = (self.file.parent / FILES).rglob("*")
        return sorted(p for p in found if p.is_file() and ".ipynb_checkpoints" not in p.parts)

    @property
    def edition(self) -> int:
        """The newest edition, which new hand-outs ask for."""
        return 1 + max((last for q in self.questions.values() for last in q.earlier), default=0)

    @property
    def points(self) -> dict[str, float]:
        """What each question is worth, written ones included."""
        every: dict[str, Question | Written] = {**self.questions, **self.written}
        return {name: question.points for name, question in every.items()}

    def fingerprint(self) -> str:
        """Changes with all that decides a verdict: the set's files, the checks, the library."""
        apart = {"classroom", "course", "demos"}
        library = sorted(course.PACKAGE.rglob("*.py"))
        code = [p for p in library if p.relative_to(course.PACKAGE).parts[0] not in apart]
        digests = [hashlib.sha256(p.read_bytes()).digest() for p in (self.file, *self.files, *code)]
        return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def _sets_in(folder: Path, pattern: str = "") -> dict[str, Path]:
    """Question files by the name of their set, however the file system spells an accent."""
    found = (p for p in sorted(folder.glob(f"{pattern}*{_ENDING}")) if not p.name.startswith("."))
    return {unicodedata.normalize("NFC", p.name.removesuffix(_ENDING)): p for p in found}


def course_sets() -> dict[str, Path]:
    """The question files of the course's own sets."""
    return _sets_in(course.installed() / "solutions", "*/")


def set_names() -> list[str]:
    """The names of the course's own sets."""
    return list(course_sets())


def beside_the_notebook(name: str) -> Path | None:
    """The question file that a notebook means: one in its own folder, or else the course's."""
    return (course_sets() | _sets_in(Path.cwd())).get(unicodedata.normalize("NFC", name))


def load(where: str | Path) -> Definition:
    """The set in this folder, or else the course's own set of this name."""
    found = _sets_in(Path(where).resolve())
    if len(found) > 1:
        raise ValueError(f"{where} holds several sets ({', '.join(found)}): give each a folder.")
    file = next(iter(found.values()), None) or course_sets().get(str(where))
    if file is None and any(Path(where).glob(EXAM_FILE.format("*"))):
        raise SetError(NOT_THE_SET.format(where))
    if file is None:
        raise ValueError(
            f"{str(where)!r} is neither a folder with a file {QUESTION_FILE.format('NAME')} in it, "
            f"nor one of the course's sets: {', '.join(set_names())}."
        )
    return read(file)


def read(file: Path) -> Definition:
    """Run a question file. It is not imported, so an edit counts at once and leaves no cache."""
    source = file.read_bytes()
    text = source.decode(errors="replace")
    blocks = {text.count("\n", 0, m.start()) + 1: m[1] for m in _BLOCK.finditer(text)}
    variables: dict[str, Any] = {"__name__": file.stem, "__file__": str(file)}
    try:
        exec(compile(source, str(file), "exec"), variables)
    except Exception as error:
        lines = _lines_in(file, error) or [1]
        where = f"{file.name}, line {lines[-1]}{_block_at(lines[0], text, blocks)}"
        raise SetError(f"{where}: {_describe(error)}") from None
    questions = {k: replace(v, name=k) for k, v in variables.items() if isinstance(v, Question)}
    written = {k: v for k, v in variables.items() if isinstance(v, Written)}
    for line, name in blocks.items():
        if list(blocks.values()).count(name) > 1 or name not in questions | written:
            raise SetError(f"{file.name}, line {line}, question {name}: that name is used twice.")
    for name in questions | written:
        if not re.fullmatch(r"\w{1,50}", name, re.ASCII):
            raise SetError(f"{file.name}, question {name}: use up to 50 of A to z, 0 to 9 and _.")
    name = unicodedata.normalize("NFC", file.name.removesuffix(_ENDING))
    return Definition(name, file, questions, written)


def _block_at(line: int, text: str, blocks: dict[int, str]) -> str:
    """Name the question whose block holds this line, or else the one that it leads up to."""
    lines = text.split("\n")[:line]
    start = max((n for n, s in enumerate(lines, 1) if re.match(r"[\w@]", s)), default=0)
    if start in blocks:
        return f", question {blocks[start]}"
    return next((f", above question {name}" for n, name in blocks.items() if n > line), "")
