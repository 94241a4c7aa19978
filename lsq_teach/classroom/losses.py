"""Runs inside the sandbox: which answers depend on a statement that failed.

A variable is spoilt if a statement that sets it fails, or reads a spoilt one. Setting it afresh
mends it. A function is also spoilt by what is spoilt when it is called.
"""

import ast
import dis
import re
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

# What a cell that is not valid Python was meant to set.
MEANT = re.compile(r"^ *(?:def +(\w+)|([\w, ]+)(?:\[.*\] *)?[-+*/]?=)", re.MULTILINE)
AFRESH = ast.Assign, ast.AnnAssign, ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom


def _globals(code: CodeType, action: str) -> Iterator[str]:
    """The notebook's variables that the code would LOAD or STORE."""
    for step in dis.get_instructions(code):
        if step.opname in (f"{action}_NAME", f"{action}_GLOBAL"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _globals(step.argval, action)


def _altered(node: ast.AST) -> Iterator[str]:
    """The `a` of `a[0] = …` and of `a.append(…)`, outside a function."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return
    part: Any = None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        part = getattr(node.value.func, "value", None)
    elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
        part = node
    while isinstance(part, ast.Subscript | ast.Attribute):
        part = part.value
    if isinstance(part, ast.Name):
        yield part.id
    for child in ast.iter_child_nodes(node):
        yield from _altered(child)


def _checked(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Attribute(attr="check"), [ast.Constant(str(name)), *_]):
                yield name


def lost(history: list[tuple[CodeType | None, Any, bool]], variables: dict[str, Any]) -> list[str]:
    """The names that are spoilt at their check, or at the end.

    `history` has each statement's code, its tree, and whether it failed. What could not be compiled
    has no code, and its text in place of a tree.
    """
    spoilt: set[str] = set()
    at_check: dict[str, bool] = {}
    calls: dict[str, set[str]] = {}
    # A failed plt.plot(…) or ps.check(…) leaves plt and ps as they were.
    tools = {
        name
        for name, value in variables.items()
        if isinstance(value, ModuleType) or type(value).__name__ == "ProblemSet"
    }

    def is_spoilt(names: set[str]) -> bool:
        while more := {used for name in names for used in calls.get(name, ())} - names:
            names = names | more
        return not spoilt.isdisjoint(names)

    for code, statement, failed in history:
        if code is None:
            spoilt.update(re.findall(r"\w+", " ".join(map(" ".join, MEANT.findall(statement)))))
            continue
        reads, sets = set(_globals(code, "LOAD")), set(_globals(code, "STORE"))
        bad = failed or is_spoilt(reads)
        at_check |= dict.fromkeys(_checked(statement), bad)
        calls |= {name: reads for name in sets if callable(variables.get(name))}
        if bad:
            spoilt |= sets | (set(_altered(statement)) - tools)
        elif isinstance(statement, AFRESH):
            spoilt -= sets
    at_end = {name for name in (*spoilt, *calls) if is_spoilt({name})}
    return sorted(at_end | {name for name, bad in at_check.items() if bad})
