"""Marking one notebook: run it in the sandbox, and judge its answers outside."""

import json
import pickle
import re
import time
from dataclasses import asdict, dataclass, field
from typing import Any

from ..checks import DEFAULT_ID, ProblemSet
from ..checks.stream import normalise
from .assignment import Assignment
from .digest import digest
from .notebook import Blank, Cell, NotThisSet, place
from .result import Result
from .sandbox import Event, Sandbox, Stopped

RANK = {"not attempted": 0, "not yet right": 1, "right": 2}
MAX_SETS, MAX_SKIPPED = 100, 20


def _clean(text: Any, most: int) -> str:
    return str(text)[:most].encode(errors="replace").decode()


@dataclass
class Opened:
    """A problem set that the notebook opened, and the answers that it gave to that one."""

    number: int
    ps: ProblemSet
    exam: bool
    checked: dict[str, Any] = field(default_factory=dict)
    final: dict[str, Any] = field(default_factory=dict)

    @property
    def student_id(self) -> str:
        return normalise(self.ps.student_id)


class Marking:
    """The grader's side of running one notebook. Nothing that the runner reports is trusted."""

    def __init__(self, cells: list[Cell], assignment: Assignment) -> None:
        self.cells, self.assignment, self.blank = cells, assignment, assignment.blank
        self.program = self.blank.program(cells)
        self.names = [cell.grade_id for cell in self.blank.graded if cell.is_code]
        self.opened: dict[str, Opened] = {}
        self.called_ps: Any = None
        self.lost = self.names  # those that depend on what failed: any, until it has run to the end
        self.step = ""
        self.result = Result()

    def listen(self, event: Event) -> bytes | None:
        """Take a report from the runner, and give the reply if it waits for one."""
        if "step" in event:
            self.step = _clean(event["step"], 100)
        elif "open" in event:
            return self._open(event["open"], event.get("id"), event.get("extra"))
        elif isinstance(event.get("errors"), list):
            pairs = (e for e in event["errors"][:20] if isinstance(e, list) and len(e) == 2)
            self.result.errors = [f"{self._where(s)}: {_clean(text, 300)}" for s, text in pairs]
            self.called_ps, lost = event.get("ps"), event.get("lost")
            self.lost = [name for name in self.names if isinstance(lost, list) and name in lost]
            return pickle.dumps([(n, o.number) for n in self.names for o in self._judged_on(n)])
        elif event.get("name") in self.names:
            for opened in (o for o in self._this_set() if o.number == event.get("set")):
                answers = opened.final if event.get("final") else opened.checked
                answers[event["name"]] = event.get("answer")
        return None

    def _open(self, name: Any, student_id: Any, extra: Any) -> bytes:
        if len(self.opened) >= MAX_SETS:
            return pickle.dumps(f"A notebook may open {MAX_SETS} problem sets at most.")
        try:
            key = json.dumps([name, normalise(student_id), extra])
            if key not in self.opened:
                ps = self.assignment.open(name, student_id, extra)
                self.opened[key] = Opened(len(self.opened), ps, bool(extra.get("exam")))
        except Exception as error:  # the notebook gets it, as it would in Jupyter
            return pickle.dumps(_clean(error, 300))
        return self.assignment.without_answers(self.opened[key].number, self.opened[key].ps)

    def _where(self, step: Any) -> str:
        found = re.fullmatch(r"(\d{1,6}):(\d{1,6})", str(step))
        if not found or int(found[1]) not in self.program:
            return step if step in self.names else "the notebook"
        number, line = int(found[1]), int(found[2])
        lines = self.program[number].split("\n")
        return place(self.cells, number, lines[min(line, len(lines)) - 1])

    def _this_set(self) -> list[Opened]:
        return [opened for opened in self.opened.values() if opened.ps.name == self.blank.name]

    def _own(self) -> Opened | None:
        """Of several, the student's own set has a real id, and the most checks."""
        return max(
            self._this_set(),
            key=lambda o: (o.student_id != DEFAULT_ID, len(o.checked), o.number == self.called_ps),
            default=None,
        )

    def _judged_on(self, name: str) -> list[Opened]:
        """Their own set. Also the set that they checked this answer with, if that was another."""
        own = self._own()
        if own is None:
            return []
        others = [o for o in self._this_set() if o is not own and o.checked.get(name)]
        return [own] if own.checked.get(name) else [own, *others[-1:]]

    def run(self, sandbox: Sandbox) -> None:
        """After a step that hangs or crashes, start again without it."""
        skip: list[str] = []
        job = {"cells": self.program, "skip": skip, "files": self.assignment.files}
        deadline = time.monotonic() + 10 * sandbox.limits.seconds + 30
        while True:
            self.step = ""
            try:
                return sandbox.run(job, deadline, self.listen)
            except Stopped as why:
                self.result.notes.append(f"{self._where(self.step)} {why}")
                if (
                    self.step in ("", *skip)
                    or len(skip) == MAX_SKIPPED
                    or time.monotonic() > deadline
                ):
                    return
                skip.append(self.step)
                for opened in self._judged_on(self.step) if self.step in self.names else ():
                    opened.final[self.step] = {"error": f"an error: it {why}"}

    def judge(self) -> Result:
        """The verdicts. An answer that was lost to an error gets none, and waits for a person."""
        result, own = self.result, self._own()
        troubles = [*result.notes, *result.errors]  # of running it
        if own is None:
            cause = [*troubles, "no cell sets it"][0]
            result.problem = f"it gives no usable student_id ({cause})"
            return result
        result.student_id = _clean(own.ps.student_id, 1000)
        result.exam = own.exam
        for name in self.names:
            try:
                # A variable may be reused after its check, or corrected after it: take the better.
                verdicts = [
                    (opened.ps.judge(name, answers[name]), opened, answers[name])
                    for opened in self._judged_on(name)
                    for answers in (opened.checked, opened.final)
                    if name in answers
                ]
            except Exception as error:
                result.notes.append(f"the check of {name} failed ({_clean(error, 200)})")
                continue
            if not verdicts:
                continue
            best, opened, _ = max(verdicts, key=lambda found: RANK[found[0].state])
            raised = [a["error"] for *_, a in verdicts if isinstance(a, dict) and "error" in a]
            missing = not RANK[best.state] and troubles and not self._left_alone(name)
            if best.state != "right" and raised:
                result.errors.append(f"{name}: {' '.join(_clean(raised[0], 300).split())}")
            elif best.state == "right" or not (missing or name in self.lost):
                result.verdicts[name] = asdict(best) | {"message": _clean(best.message, 2000)}
            if opened.student_id != own.student_id:
                result.notes.append(
                    f"{name} was checked with the data of {opened.student_id!r:.60}"
                )
            elif opened.exam != own.exam:
                kind = "exam" if opened.exam else "homework"
                result.notes.append(f"{name} was checked with the data of the {kind}")
        if 0 in self.program:
            result.notes.append("the cell that opens the problem set is missing, so ours was used")
        if own.ps.edition < self.assignment.definition.edition and self.blank.is_reworded(
            self.cells
        ):
            result.notes.append(f"it asks for the checks of an earlier edition, {own.ps.edition}")
        solved = any("### BEGIN SOLUTION" in cell.source for cell in self.cells)
        result.published = solved and own.student_id == DEFAULT_ID
        return result

    def _left_alone(self, name: str) -> bool:
        return not any(c.is_code and self.blank.is_new(c) and name in c.source for c in self.cells)


def _written(question: Cell, cells: list[Cell], blank: Blank) -> str:
    """A digest of the answer. Prose elsewhere may be it, so only a person can call it missing."""
    answer = blank.written_answer(question, cells) or blank.new_prose(cells)
    return digest(ascii([(c.words, c.pictures) for c in answer]).encode()) if answer else ""


def mark(cells: list[Cell], assignment: Assignment, sandbox: Sandbox) -> Result:
    """Run a notebook and judge it."""
    try:
        marking = Marking(cells, assignment)
    except NotThisSet as error:
        return Result(problem=str(error), other_set=True)
    marking.run(sandbox)
    result, blank = marking.judge(), assignment.blank
    result.written = {q.grade_id: _written(q, cells, blank) for q in blank.graded if not q.is_code}
    return result
