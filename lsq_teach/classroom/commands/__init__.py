"""The instructor's commands.

Each file here has `add_commands(commands)`. Every parser that it adds sets `run`, a function of
the parsed arguments that returns the exit status. One that also sets `options=[]` receives there
the arguments that it does not know. These files import the heavy packages only inside `run`.
"""

import argparse
from importlib.util import find_spec


def positive(text: str) -> int:
    """An argument that must be a whole number above 0."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def need_instructor_extra(*packages: str) -> None:
    """Refuse to go on unless these packages are installed."""
    if not all(map(find_spec, packages)):
        raise ValueError(
            "This command needs the instructor extra. In a clone of the course, run: "
            'pip install ".[instructor]"'
        )
