"""Grading a class: each distinct notebook is marked once, and saved as soon as it is."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from . import migration
from .assignment import Assignment
from .disk import alone_in
from .formgrader import to_show
from .marking import mark
from .notebook import read_cells
from .people import called
from .reports import reconcile, write_reports
from .result import Result
from .rows import people_in
from .sandbox import Limits, Sandbox
from .store import Store, check_fits, read_settings
from .submissions import NOTEBOOK, File, Source, contents, find


def _is_due(digest: str, store: Store, assignment: Assignment) -> bool:
    """A notebook is marked again if the rules have changed, or what made it fail may have."""
    result = store.result(digest)
    if (
        result
        and result.rules == assignment.rules
        and result.conditions in ("", assignment.conditions)
    ):
        return False
    return store.notebook(digest).exists()


def _mark(digest: str, store: Store, assignment: Assignment, sandbox: Sandbox) -> None:
    content = store.notebook(digest).read_bytes()
    try:
        cells = read_cells(content)
    except ValueError as error:
        cells, result = [], Result(problem=str(error))
    else:
        result = mark(cells, assignment, sandbox)
    result.rules = assignment.rules
    if result.errors or result.notes:
        result.conditions = assignment.conditions
    store.save(digest, result, {} if result.problem else to_show(cells, store.blank))


def _mark_all(store: Store, assignment: Assignment, sandbox: Sandbox, jobs: int) -> None:
    digests = dict.fromkeys(
        file.digest for file in sorted(store.files.values()) if not file.problem
    )
    due = [digest for digest in digests if _is_due(digest, store, assignment)]
    with (
        ThreadPoolExecutor(jobs) as pool,
        tqdm(total=len(due), unit="notebook", disable=None, leave=False) as bar,
    ):
        try:
            running = {pool.submit(_mark, digest, store, assignment, sandbox) for digest in due}
            while running:
                done, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
                    bar.update()
        finally:
            sandbox.cancel.set()
            pool.shutdown(cancel_futures=True)


def _take_in(store: Store, sources: list[Source]) -> list[File]:
    return [store.add(*found) for source in sources for found in contents(source)]


def _take_in_as(student: str, store: Store, notebook: Path, source: Source) -> list[File]:
    """Take in one notebook whose owner the instructor knows."""
    meant = called(student, people_in(store))
    if len(meant) > 1:
        owners = ", ".join(person.owner for person in meant)
        raise ValueError(f"{student!r} could be any of {owners}: give --student the number.")
    if meant and meant[0].claim:  # a number outlasts a change of name
        student = meant[0].claim.number
    ((file, content, _),) = contents(
        replace(source, path=notebook.resolve().as_posix().lstrip("/"))
    )
    return [store.add(replace(file, student=student), content, "")]


def grade(
    where: str, source: Path, out: Path, limits: Limits, jobs: int, student: str = ""
) -> None:
    """Grade what is in `source`, adding to whatever `out` already holds."""
    assignment = Assignment(where, limits)
    check_fits(out, assignment.blank.name)
    if student and (source.is_dir() or not NOTEBOOK.search(source.name)):
        raise ValueError(f"--student goes with one notebook, and {source} is not one.")
    with find(source) as sources:
        Sandbox(limits, [])  # if nothing can be run here, say so before anything is written
        with alone_in(out):
            sandbox = Sandbox(limits, [source, out, *assignment.private])
            migration.upgrade(out)
            store = Store(out, assignment.blank)
            files = (
                _take_in_as(student, store, source, sources[0])
                if student
                else _take_in(store, sources)
            )
            store.save_files()
            store.remember(rules=assignment.rules)
            try:
                _mark_all(store, assignment, sandbox, jobs)
            except KeyboardInterrupt:
                with suppress(ValueError):
                    write_reports(store)
                raise
            reconcile(store, write_reports(store), files)


@contextmanager
def results(out: Path) -> Iterator[Store]:
    """The results of earlier runs, for this process alone."""
    read_settings(out)
    with alone_in(out):
        migration.upgrade(out)
        yield Store(out)
