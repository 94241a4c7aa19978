"""Runs inside the sandbox: executes one notebook and reports its answers, one JSON line each.

The checks are not here. A stand-in takes their place: it asks the grader for a student's data, and
passes their answers on. So no notebook can look up an answer, or earn a point by changing a check.
Each top-level statement is a step of its own: one that fails costs nothing that does not need it.
"""

import ast
import builtins
import copy
import gc
import json
import linecache
import os
import pickle
import runpy
import sys
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any


def _limit(memory_mb: int) -> None:
    if sys.platform == "linux":
        import resource

        for kind, most in (
            (resource.RLIMIT_AS, memory_mb * 2**20),
            (resource.RLIMIT_FSIZE, 2**25),
            (resource.RLIMIT_NOFILE, 64),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(kind, (most, most))


# The notebook's variables. As in Jupyter, they are those of the module __main__.
NOTEBOOK = ModuleType("__main__")


@cache
def _shell() -> Any:
    """IPython, once a notebook uses a magic. Those that install or open windows do nothing."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    config = Config({"HistoryManager": {"enabled": False}})
    shell: Any = InteractiveShell.instance(config=config, user_module=NOTEBOOK)
    for name in ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib"):
        shell.register_magic_function(lambda line: None, magic_name=name)
    shell.system = lambda command: None
    return shell


def _statements(source: str, file: str) -> list[ast.stmt]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        tree = ast.parse(source := _shell().transform_cell(source))
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    return tree.body


class Grader:
    """The line to the grader. The notebook's own input and output go nowhere."""

    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(0), "rb")
        self._reports = os.fdopen(os.dup(1), "w", buffering=1)
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def report(self, **event: Any) -> None:
        self._reports.write(json.dumps(event, default=lambda value: [repr(value)]) + "\n")

    def reply(self) -> Any:
        return pickle.loads(pickle.load(self._replies))


class ProblemSet:
    """What `problem_set` returns here. It has the data, and knows no answers."""

    def __init__(self, run: "Run", name: str, student_id: Any, **extra: Any) -> None:
        run.grader.report(open=name, id=student_id, extra=extra)
        opened = run.grader.reply()
        if isinstance(opened, str):
            raise ValueError(opened)
        self._run, self.name, self.student_id = run, name, student_id
        self._number, data, self._trials = opened
        self.data = copy.deepcopy(data)
        self.questions = dict.fromkeys(self._trials)
        run.sets[self._number] = self

    def _hand_in(self, name: str, value: Any, final: bool) -> SimpleNamespace:
        if not isinstance(name, str) or name not in self._trials:
            raise ValueError(f"Name the exercise first, in quotes: one of {list(self._trials)}.")
        answer = self._run.collect(value, self._trials[name])
        self._run.grader.report(name=name, set=self._number, answer=answer, final=final)
        return SimpleNamespace(name=name, state="handed in", message="", mistake=None)

    def check(self, name: str, value: Any) -> SimpleNamespace:
        return self._hand_in(name, value, final=False)

    def hint(self, name: str, number: int | None = None) -> str:
        return ""


class Run:
    """One pass through a notebook, leaving out the steps that an earlier pass died in."""

    def __init__(self, grader: Grader, job: dict[str, Any]) -> None:
        self.grader, self.job = grader, job
        self.sets: dict[int, ProblemSet] = {}
        self.history: list[tuple[Any, Any, bool]] = []  # as `losses.lost` takes it
        self.collect = runpy.run_path(job["answers"])["collect"]
        sys.modules["__main__"] = NOTEBOOK
        vars(builtins).update(get_ipython=_shell, display=lambda *values, **options: None)
        self._stand_in()

    def _stand_in(self) -> None:
        import lsq_teach

        def problem_set(name: str, student_id: Any = self.job["default_id"], **extra: Any) -> Any:
            return ProblemSet(self, name, student_id, **extra)

        checks = ModuleType("lsq_teach.checks")
        vars(checks).update(problem_set=problem_set, DEFAULT_ID=self.job["default_id"])
        sys.modules[checks.__name__] = vars(lsq_teach)["checks"] = checks

    def begin(self, step: str) -> bool:
        self.grader.report(step=step)
        return step not in self.job["skip"]

    def cell(self, number: int, source: str) -> dict[str, str]:
        """Run a cell, and return the error of each step that failed. A step is cell:line."""
        file, errors = f"cell-{number}", {}
        try:
            statements = _statements(source, file)
        except (SyntaxError, ValueError) as error:
            line, reason = getattr(error, "lineno", 1), getattr(error, "msg", error)
            self.history.append((None, source, True))
            return {f"{number}:{line or 1}": f"SyntaxError: {reason}"}
        for statement in statements:
            step, code = f"{number}:{statement.lineno}", None
            runs = self.begin(step)
            try:
                code = compile(ast.Module([statement], []), file, "exec")
                if runs:
                    exec(code, vars(NOTEBOOK))
            except EOFError:
                errors[step] = "input() has nobody to answer it"
            except BaseException as error:  # including sys.exit()
                errors[step] = f"{type(error).__name__}: {error}"[:200]
            self.history.append((code, statement if code else source, step in errors or not runs))
        return errors

    def notebook(self) -> None:
        cells, variables = self.job["cells"], vars(NOTEBOOK)
        errors = {number: self.cell(number, source) for number, source in cells.items()}
        # A cell that was moved above one that it needs works on a later try.
        while any("NameError" in e or "NoneType" in e for c in errors.values() for e in c.values()):
            before = sum(map(len, errors.values()))
            errors |= {n: self.cell(n, source) for n, source in cells.items() if errors[n]}
            if sum(map(len, errors.values())) >= before:
                break
        failed = [pair for cell in errors.values() for pair in cell.items()]
        lost = []
        if failed or self.job["skip"]:
            lost = runpy.run_path(self.job["losses"])["lost"](self.history, variables)
        called_ps = getattr(variables.get("ps"), "_number", None)
        self.grader.report(errors=failed[:20], lost=lost, ps=called_ps)
        for name, number in self.grader.reply():
            if number in self.sets and self.begin(name):
                self.sets[number]._hand_in(name, variables.get(name), final=True)
        self.grader.report(done=True)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # or a tenth of the time goes to looking for garbage among imports
    grader = Grader()
    job = grader.reply()
    for name, content in job.pop("files").items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    _limit(job["memory"])
    run = Run(grader, job)
    grader.report(ready=True)
    run.notebook()
    os._exit(0)  # without waiting for threads that the notebook started
