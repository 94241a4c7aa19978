"""Testing a set, and then writing what students get."""

import io
import json
import zipfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from ..checks import DEFAULT_ID, ProblemSet, sheet
from ..checks.definition import FILES, Definition, SetError, read
from .exercises import is_worked_in
from .handout import handout
from .layout import as_text
from .rehearsal import rehearse
from .vetting import fault_in_answer, vet

VETTED = 200  # ids on which the question file is tried


def _write(files: dict[Path, bytes], folder: Path) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def _exam_data(definition: Definition) -> bytes:
    """Every variant's sheet. The code that draws data stays behind, since it knows the truth."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number in range(sheet.VARIANTS):
            variant = sheet.VARIANT.format(number)
            ps = ProblemSet(definition, variant, edition=definition.edition)
            for name in ps.questions:
                if fault := fault_in_answer(ps, name):
                    raise SetError(f"{definition.file.name}, question {name}, {variant}: {fault}.")
            archive.writestr(zipfile.ZipInfo(variant), json.dumps(ps.sheet()), zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _refuse_other_files(definition: Definition, out: Path, ours: set[Path]) -> None:
    """The whole folder will go to students, so it may hold nothing but an earlier hand-out."""
    home = definition.file.parent
    if out.resolve() == home or out.resolve().is_relative_to(home / FILES):
        raise ValueError(f"{out} is part of the set itself. Give --out a folder of its own.")
    if out.is_file():
        raise ValueError(f"{out} is a file. Give --out a folder.")
    for path in out.rglob("*"):
        if path.is_dir() or path.name in (".DS_Store", "Thumbs.db"):
            continue
        is_notebook = path.suffix == ".ipynb" and FILES not in path.relative_to(out).parts
        if is_notebook and is_worked_in(path):
            raise ValueError(f"Someone has worked in {path}: move it away, and run again.")
        is_checkpoint = is_notebook and path.parent.name == ".ipynb_checkpoints"
        if not is_checkpoint and not any(
            (out / p).exists() and path.samefile(out / p) for p in ours
        ):
            raise ValueError(f"{path} is no part of this hand-out. Give --out a folder of its own.")


def release(
    definition: Definition, out: Path, *, exam: bool, ids: int, say: Callable[[str], None] = print
) -> list[Path]:
    """Write the hand-out and return its files, or raise a SetError and write nothing."""
    name, home = definition.name, definition.file.parent
    notebook = as_text(handout(definition, exam=exam)).encode()
    files = {Path(f"{name}.ipynb"): notebook}
    files |= {path.relative_to(home): path.read_bytes() for path in definition.files}
    checks = {Path(definition.file.name): definition.file.read_bytes()}
    exam_file = Path(sheet.EXAM_FILE.format(name))
    _refuse_other_files(definition, out, {*files, *([exam_file] if exam else checks)})

    numbers = range(max(ids, VETTED))
    students = [(sheet.VARIANT if exam else "student {}").format(number) for number in numbers]
    students[0] = students[0] if exam else DEFAULT_ID
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        stage = Path(temporary, "hand-out")
        _write(files | checks, stage)
        with chdir(temporary):  # neither a student nor the grader has the instructor's other files
            staged = read(stage / definition.file.name)
            shared = vet(staged, students)
            say(f"The checks tell right from wrong for {len(students)} ids.")
            if shared:
                say(f"The answer is the same for every student in: {', '.join(shared)}.")
            rehearse(definition, stage, students[:ids])
            say(f"The solution is right for {ids} ids, and the blank notebook for none.")
            if exam:
                say(f"Drawing {sheet.VARIANTS} variants of the data.")
            files |= {exam_file: _exam_data(staged)} if exam else checks
    _write(files, out)
    return [out / path for path in files]
