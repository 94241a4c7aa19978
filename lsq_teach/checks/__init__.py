"""The checks behind the problem sets, and what a question file is written with.

>>> ps = problem_set("ps1", "self-study")
>>> ps.name
'ps1'
"""

from .definition import set_names
from .mistakes import Mistake
from .questions import Choice, Data, Function, Number, Share, Written
from .sets import DEFAULT_ID, ProblemSet, problem_set
from .stream import Stream

__all__ = [
    "DEFAULT_ID",
    "Choice",
    "Data",
    "Function",
    "Mistake",
    "Number",
    "ProblemSet",
    "Share",
    "Stream",
    "Written",
    "problem_set",
    "set_names",
]
