"""Who handed in what. The answer depends on the set of files, never on their order or dates.

1. Every notebook belongs to exactly one person.
2. In a learning system's download, a person is that system's number.
3. Elsewhere, two notebooks are one person's only if the typed id and the name both agree.
4. In doubt, there are two people.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from ..checks import DEFAULT_ID
from . import lms
from .digest import digest
from .submissions import File

EXTENSION = re.compile(r"(\.ipynb)?\.\w{1,5}$", re.IGNORECASE)
COPY_ENDING = re.compile(r"( ?\(\d+\)|[ _-]+copy ?\d*)+$", re.IGNORECASE)
NO_NAME = (
    "ps|problem|set|exercises?|solutions?|submissions?|assignment|homework|hw|notebook|untitled|"
    "final|draft|new|old|late|backup|copy|version|v|week|lab|sheet"
)
SUPPORTING = {".png", ".svg", ".csv", ".dat", ".npy", ".npz", ".json"}
Name = tuple[str, ...]


@dataclass
class Person:
    """One row of the gradebook."""

    name: str
    files: list[File]
    claims: dict[str, lms.Claim] = field(default_factory=dict)  # by path
    label: str = ""  # their name before it was told apart from a namesake's, if they have one

    @property
    def claim(self) -> lms.Claim | None:
        """What their learning system says of their newest upload, by name if it ever gave one."""
        claims = self.claims.values()
        return min(claims, key=lambda c: (c.blind, -int(c.upload or 0), c), default=None)

    @property
    def owner(self) -> str:
        """Their name, with their number if they have one."""
        return f"{self.name} {self.claim.number}" if self.claim else self.name

    @property
    def key(self) -> str:
        """A name for files and for Formgrader that is safe on any system, whatever theirs is."""
        readable = re.sub(r"\W+", "_", self.owner).strip("_")[:40]
        system = self.claim.system if self.claim else ""
        return f"{readable or 'student'}-{digest((system + self.owner).encode())[:8]}"


def letters(text: str) -> str:
    """A name without its case, spacing and punctuation, for comparing."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _folded(name: Name) -> Name:
    return tuple(part.casefold() for part in name)


class _Class:
    """`ids` has the typed id, or "", for the digest of each file that is or may be this set."""

    def __init__(self, files: list[File], ids: Mapping[str, str], set_name: str) -> None:
        self.files, self.ids = files, ids
        word = rf"(?:{re.escape(set_name)}|{NO_NAME})"
        gap = r"(?:[\W_]|\d{1,3}(?!\d))*+"
        self.no_name = re.compile(rf"{gap}(?:{word}{gap})+", re.IGNORECASE)
        ids_inside = defaultdict(set)
        for file in filter(self.own_id, files):
            for folder in PurePosixPath(file.path).parents:
                ids_inside[folder].add(self.own_id(file))
        self.shared = {folder for folder, found in ids_inside.items() if len(found) > 1}

    def is_notebook(self, file: File) -> bool:
        return not file.problem and file.digest in self.ids

    def own_id(self, file: File) -> str:
        """The typed id, unless it is the default, which tells nobody apart."""
        typed = self.ids[file.digest] if self.is_notebook(file) else ""
        return "" if typed == DEFAULT_ID else typed

    def name(self, path: str) -> Name:
        """The parts of a path that may name a person. A folder with several ids in it does not."""
        file = PurePosixPath(path)
        folders = [f.name for f in reversed(file.parents) if f not in self.shared]
        parts = [*(f.removesuffix(".zip") for f in folders), EXTENSION.sub("", file.name)]
        parts = [COPY_ENDING.sub("", unicodedata.normalize("NFC", part)) for part in parts]
        return tuple(part for part in parts if part and not self.no_name.fullmatch(part))

    def claims(self) -> dict[File, lms.Claim]:
        """Rule 2, except for a number under which two people seem to have handed in."""
        by_path = lms.claims({file.path for file in self.files if not file.stands_for})
        found = {file: by_path[file.path] for file in self.files if file.path in by_path}
        named = {f: c for f, c in found.items() if c.certain or not self.no_name.fullmatch(c.name)}
        found, names = self._unrefuted(found), defaultdict(set)
        for claim in found.values():
            names[claim.system].add(claim.name)
        # lab1_4_9_a.ipynb is a group's if other names come in the same layout.
        found = self._unrefuted(named) | {
            f: c for f, c in found.items() if len(names[c.system]) > 1
        }
        hub = (file for file in self.files if file.hub_user)
        return found | {f: lms.Claim("JupyterHub", f.hub_user, f.hub_user) for f in hub}

    def _unrefuted(self, found: dict[File, lms.Claim]) -> dict[File, lms.Claim]:
        doubtful = defaultdict(list)
        for file, claim in found.items():
            if not claim.certain and self.is_notebook(file):
                doubtful[claim.system, claim.number].append((file, claim))
        refuted = {person for person, work in doubtful.items() if self._are_several(work)}
        return {f: c for f, c in found.items() if (c.system, c.number) not in refuted}

    def _are_several(self, work: list[tuple[File, lms.Claim]]) -> bool:
        """As with tue_1_7_ann.ipynb and tue_1_8_bo.ipynb, which only look like Canvas's."""
        ids = {self.own_id(file) for file, _ in work}
        if len(ids) == 1 and "" not in ids:
            return False
        uploads = {(c.upload, c.file.partition("/")[0]) for _, c in work if c.upload}
        file_names = {_folded(self.name(PurePosixPath(c.file).name)) for _, c in work} - {()}
        return (
            len(ids - {""}) > (2 if uploads else 1)  # one new upload may correct an id
            or len({claim.name for _, claim in work}) > 1
            or len(file_names) > 1
            or len(uploads) > len(dict(uploads))
        )

    def told(self) -> dict[File, str]:
        """The files that the instructor gave a name, with the same files as they came before."""
        told: dict[File, str] = {}
        for said in (file for file in self.files if file.student):
            copies = [f for f in self.files if f.digest == said.digest and not f.student]
            same = [file for file in copies if f"/{said.path}".endswith(f"/{file.path}")]
            if len(copies) == 1 and not self.name(copies[0].path):
                same = copies
            told |= dict.fromkeys([said, *same], said.student)
        return told

    def by_name_and_id(self, notebooks: list[File]) -> list[Person]:
        """Rules 3 and 4. ann agrees with late/ann, but ann/work does not agree with bo/work."""
        groups: dict[Hashable, list[File]] = defaultdict(list)
        for file in notebooks:
            name, own_id = _folded(self.name(file.path)), self.own_id(file)
            groups[(name[-1], own_id) if name and own_id else file].append(file)
        found = []
        for group in groups.values():
            by_folder = defaultdict(list)
            for file in group:
                by_folder[_folded(self.name(file.path))[-2:-1]].append(file)
            named_by_id = _folded(self.name(group[0].path))[-1:] == (self.own_id(group[0]),)
            one = named_by_id or len(by_folder.keys() - {()}) <= 1
            found += [self.person(files) for files in ([group] if one else by_folder.values())]
        return found

    def person(self, files: list[File]) -> Person:
        name = min((self.name(file.path) for file in files), key=lambda name: (len(name), name))
        label = "/".join(name)
        return Person(label or EXTENSION.sub("", files[0].path), files, label=label)

    def add_other_files(self, people: list[Person], others: list[File]) -> list[Person]:
        """A PDF or a figure goes with the one person whose name it bears, or else gets a row."""
        bearers: dict[Name, dict[int, Person]] = defaultdict(dict)
        neighbours: dict[PurePosixPath, dict[int, Person]] = defaultdict(dict)
        for person in people:
            for file in person.files:
                bearers[_folded(self.name(file.path))][id(person)] = person
                neighbours[PurePosixPath(file.path).parent][id(person)] = person
        alone: dict[Hashable, list[File]] = defaultdict(list)
        for file in others:
            name, path = _folded(self.name(file.path)), PurePosixPath(file.path)
            matches = [bearers.get(name[:length], {}) for length in range(len(name), 0, -1)]
            if path.suffix in SUPPORTING and path.parent.name:
                matches.append(neighbours.get(path.parent, {}))
            if owners := next(filter(None, matches), None):
                min(owners.values(), key=lambda person: person.files[0]).files.append(file)
            else:
                alone[name or file].append(file)
        return [*people, *map(self.person, alone.values())]


def called(student: str, people: list[Person]) -> list[Person]:
    """Those whom the instructor may mean by a learning system's number, or else by a name."""
    by_number = [p for p in people if p.claim and p.claim.number == student]
    return by_number or [p for p in people if letters(p.name) == letters(student)]


def _give(file: File, student: str, people: list[Person]) -> None:
    """Add a file to the one person of that name, or else to a row of its own with that name."""
    meant = called(student, people)
    if len(meant) != 1:
        meant = [person for person in meant if person.name == student and not person.claim]
    if meant:
        meant[0].files.append(file)
    else:
        people.append(Person(student, [file], label=student))


def _tell_apart(people: list[Person], everyone: _Class) -> None:
    """Where rows without a number have the same name, add the id, or else a count."""
    plain = sorted((p for p in people if not p.claim), key=lambda person: person.files)
    counts = Counter(person.name.casefold() for person in plain)
    taken: set[str] = {name for name, count in counts.items() if count == 1}
    for person in (p for p in plain if counts[p.name.casefold()] > 1):
        typed = max(everyone.ids.get(file.digest, "") for file in person.files)[:40]
        name = f"{person.name} ({typed or 'no id'})"
        person.name, count = name, 1
        while person.name.casefold() in taken:
            count += 1
            person.name = f"{name} {count}"
        taken.add(person.name.casefold())


def who(files: Iterable[File], ids: Mapping[str, str], set_name: str) -> list[Person]:
    """Sort the files by person. Only a learning system's own index belongs to nobody."""
    everyone = _Class(sorted(files), ids, set_name)
    claims, told = everyone.claims(), everyone.told()
    numbered: dict[tuple[str, str], Person] = {}
    for file, claim in claims.items():
        if claim.number and not file.student:
            person = numbered.setdefault((claim.system, claim.number), Person("", []))
            person.files.append(file)
            person.claims[file.path] = claim
    for person in numbered.values():
        person.name = unicodedata.normalize("NFC", person.claim.name if person.claim else "")
        person.label = person.name

    rest = [f for f in everyone.files if not (f in claims or f in told or f.stands_for)]
    people = everyone.by_name_and_id([file for file in rest if everyone.is_notebook(file)])
    people = everyone.add_other_files(people, [f for f in rest if not everyone.is_notebook(f)])
    people += numbered.values()
    _tell_apart(people, everyone)
    for file, student in told.items():
        if file.student or file not in claims:
            _give(file, student, people)

    for old in (file for file in everyone.files if file.stands_for):
        heir = next((p for p in people if p.owner == old.stands_for), None)
        if heir:
            heir.files.append(old)
        else:
            people.append(Person(old.path, [old], label=old.path))
    _tell_apart(people, everyone)
    people = [replace(person, files=sorted(person.files)) for person in people]
    return sorted(people, key=lambda person: (person.name.casefold(), person.key))
