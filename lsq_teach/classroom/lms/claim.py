"""What the path of a downloaded file says about it."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Claim:
    """`system` and `number` are the person. `name` is only a label."""

    system: str
    number: str
    name: str
    file: str = ""  # the rest of the path, which the student chose
    feedback: str = ""  # where the system wants this person's feedback in a zip
    blind: bool = False
    late: bool = False
    certain: bool = True  # False if a file that a person named could look like this
    upload: str = ""  # the system's number for the file
