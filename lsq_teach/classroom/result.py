"""What marking one notebook found. It is kept as JSON, under the digest of the notebook."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Result:
    """With a `problem`, the notebook could not be marked."""

    problem: str = ""
    other_set: bool = False  # the problem is only that it is some other notebook
    student_id: str = ""
    exam: bool = False
    # For each exercise that could be marked: its state, its message and the mistake, if any.
    verdicts: dict[str, dict[str, Any]] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)  # a digest of each written answer
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # the notebook's own
    published: bool = False  # it is the course's own solution, which a student's zip may hold
    rules: str = ""  # a digest of all that decides a verdict
    conditions: str = ""  # if it failed anywhere: a digest of the limits and installed packages

    def is_right(self, name: str) -> bool:
        """Whether the check found this exercise right."""
        return self.verdicts.get(name, {}).get("state") == "right"
