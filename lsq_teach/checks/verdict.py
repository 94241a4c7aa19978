"""What a student reads: verdicts and hints."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from .mistakes import Mistake

# An exam's check gives only the first state, or one of the last two.
State = Literal["not attempted", "not yet right", "right", "wrong form", "form accepted"]
_LOOK = {
    "not attempted": ("○", "#777777"),
    "not yet right": ("✗", "#D55E00"),
    "right": ("✓", "#0072B2"),
    "wrong form": ("!", "#D55E00"),
    "form accepted": ("●", "#777777"),
}


def _box(heading: str, text: str, color: str) -> str:
    """A message with a coloured edge. The text takes the colour of the page's theme."""
    style = f"border-left:5px solid {color};padding:0.3em 0.7em;white-space:pre-wrap"
    return (
        f'<div class="mathjax_ignore" style="{style}"><b>{escape(heading)}</b> {escape(text)}</div>'
    )


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of a check. It never holds the right answer."""

    name: str
    state: State
    message: str = ""
    mistake: Mistake | None = None

    def __repr__(self) -> str:
        return f"{self.name}: {self.state}. {self.message}".strip()

    def _repr_html_(self) -> str:
        sign, color = _LOOK[self.state]
        return _box(f"{sign} {self.name}: {self.state}.", self.message, color)


@dataclass(frozen=True, repr=False)
class Hints:
    """The hints that have been asked for so far, each under its heading."""

    shown: dict[str, str]

    def __repr__(self) -> str:
        return "\n".join(f"{heading} {text}".strip() for heading, text in self.shown.items())

    def _repr_html_(self) -> str:
        return "".join(_box(heading, text, "#E69F00") for heading, text in self.shown.items())
