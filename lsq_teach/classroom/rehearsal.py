"""Running a set's notebook as students will: blank, and then solved for each of many ids."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from ..checks.definition import Definition, SetError
from .handout import handout
from .layout import OPENING, Cell, checked_in, is_code, sections

SECONDS = 300  # for one cell


@contextmanager
def _kernel(folder: Path) -> Iterator[NotebookClient]:
    """A kernel of this very Python, whatever other kernels are installed."""
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if os.name == "posix":  # a port could be overheard by the machine's other users
        manager.transport, manager.ip = "ipc", str(folder.with_name("kernel"))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
    client = NotebookClient(notebook, manager, timeout=SECONDS, allow_errors=True)
    with client.setup_kernel(cwd=str(folder), cleanup_kc=True):
        yield client


def _run(kernel: NotebookClient, source: str) -> tuple[str, str]:
    """The text of a cell's value, and its error."""
    try:
        outputs = kernel.execute_cell(nbformat.v4.new_code_cell(source), 0).outputs
    except CellTimeoutError:
        return "", f"a cell ran for more than {SECONDS} s"
    except DeadKernelError:
        return "", "the kernel died"
    values = [out.data["text/plain"] for out in outputs if out.output_type == "execute_result"]
    errors = [f"{out.ename}: {out.evalue}" for out in outputs if out.output_type == "error"]
    return "".join(values), "".join(errors)


def _questions(cells: list[Cell]) -> Iterator[tuple[str, list[str]]]:
    """Each question's name, with the code since the check before, up to its own check."""
    code = []
    for cell in filter(is_code, cells):
        code.append(cell["source"])
        if name := checked_in(cell):
            yield name, code
            code = []


def _try_blank(kernel: NotebookClient, definition: Definition) -> None:
    """A cell may fail while the answers above it are missing, but a check may not."""
    for name, code in _questions(handout(definition)["cells"]):
        *_, (verdict, error) = [_run(kernel, source) for source in code]
        if verdict != f"{name}: not attempted.":
            raise SetError(
                f"{definition.notebook.name}, question {name}: in the blank notebook, its check "
                f'says "{verdict or error}". Put all of the answer between ### BEGIN SOLUTION and '
                f"### END SOLUTION, with `{name} = None`, or the function's first line, above."
            )


def _try_solved(kernel: NotebookClient, definition: Definition, student_id: str) -> None:
    opening = f"ps = problem_set({definition.name!r}, {student_id!r}, edition={definition.edition})"
    shown = [cell for section in sections(definition.notebook) for cell in section.shown]
    for name, code in _questions(shown):
        where = f"{definition.notebook.name}, question {name}, for the id {student_id!r}"
        for source in code:
            value, error = _run(kernel, OPENING.sub(lambda _: opening, source))
            if error.startswith(("NameError", "FileNotFoundError")):
                error += ". Students get no cell of a worked solution, and no file outside files/."
            if error:
                raise SetError(f"{where}: {error}")
        if value != f"{name}: right.":
            raise SetError(f'{where}: the check says of your solution, "{value}"')


def rehearse(definition: Definition, folder: Path, ids: list[str]) -> None:
    """Raise a SetError unless every check gives the verdict that it should, in this folder."""
    with _kernel(folder) as kernel:
        for student_id in ids:
            _try_solved(kernel, definition, student_id)
            _run(kernel, "%reset -f")
        _try_blank(kernel, definition)
