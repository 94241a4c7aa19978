"""Turning a student's answer into plain data. This is the only place that runs their function.

The result is JSON, so a grader can take it out of the sandbox and judge it elsewhere.
"""

import copy
import dis
import linecache
import traceback
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

# None if not attempted. Otherwise one key: "numbers" (nested lists), "text", "other" (its type),
# "parts" (answers of unequal shapes), or for a function "results" (an answer a trial) or "error".
Answer = dict[str, Any] | None
MAX_NUMBERS = 10_000


def plain(value: Any) -> Answer:
    """Describe a value that should be a number, an array, a tuple of those, or a word."""
    if value is None or value is ...:
        return None
    if isinstance(value, str):
        return {"text": value[:200]}
    if np.ma.is_masked(value):
        return {"other": "masked array"}
    try:
        array = np.asarray(value)
    except ValueError:  # rows of different lengths
        parts = [plain(part) for part in value[:100]]
        return {"parts": parts} if any(parts) else None
    if array.size > MAX_NUMBERS:
        return {"other": f"array of {array.size} values"}
    if array.dtype.kind in "fiu" or all(isinstance(v, Real) for v in array.flat):
        return {"numbers": array.astype(float).tolist()}
    if all(v is None or v is ... for v in array.flat):
        return None
    inside = "" if array.ndim == 0 else " that holds something other than real numbers"
    return {"other": "function" if callable(value) else type(value).__name__ + inside}


def collect(value: Any, trials: list[tuple] | None) -> Answer:
    """Describe an answer. If it is to be a function, `trials` holds what to call it with."""
    return _try_function(value, trials) if trials is not None and callable(value) else plain(value)


def _try_function(function: Callable[..., Any], trials: list[tuple]) -> Answer:
    """Call a function on a private copy of each trial's arguments."""
    results = []
    for arguments in trials:
        try:
            results.append(plain(function(*copy.deepcopy(arguments))))
        except Exception as error:
            return {"error": _describe(error)}
    return None if _is_empty(function) and not any(results) else {"results": results}


def _is_empty(function: Callable[..., Any]) -> bool:
    """Whether a function does nothing at all, as it does when it is handed out."""
    if not hasattr(function, "__code__"):
        return False
    steps = {step.opname for step in dis.get_instructions(function)}
    return steps <= {"RESUME", "NOP", "LOAD_CONST", "RETURN_CONST", "RETURN_VALUE"}


def _describe(error: Exception) -> str:
    """The exception, and the last line of the student's own code that it passed through."""
    text = f"{type(error).__name__}: {error}"[:500]
    _, *frames = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if frame.f_globals is frames[0][0].f_globals]
    if not own:
        return text
    frame, line = own[-1]
    source = linecache.getline(frame.f_code.co_filename, line).strip()
    return f"{text}\nat line {line}, in {frame.f_code.co_name}:  {source}"
