"""The results folder, and the manifests in it of which job wrote which file.

A job's manifest lists its key and a checksum of each file, and is written before the files are
moved into place. So a result counts only if it is whole and current, however the last run ended,
and a file that no manifest lists is the user's.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from dtree.data.schema import Task
from dtree.errors import DtreeError
from dtree.evaluate.duration import Shape
from dtree.language import Translatable
from dtree.study.checksums import checksum

Files = Mapping[str, str | bytes]
STATE = ".dtree"


class Job(NamedTuple):
    stage: str
    dataset: str = ""
    algorithm: str = ""

    @property
    def subject(self) -> str:
        return " / ".join(filter(None, self[1:])) or "study"

    @property
    def folder(self) -> Path:
        """Where its files go, within the results."""
        return Path("datasets", *self[1:]) if self.dataset else Path()

    def state_file(self, ending: str = "json") -> Path:
        """Its manifest or its log, within the results."""
        return Path(STATE, self.stage, f"{'/'.join(filter(None, self[1:])) or 'study'}.{ending}")


REPORT, CLEANUP = Job("report"), Job("cleanup")


class Manifest(BaseModel):
    """`reason` says in one line why a job failed. `files` has their checksums."""

    key: str = ""
    reason: str = ""
    seconds: float = 0.0
    files: dict[str, str] = {}


class DatasetInfo(BaseModel):
    """What reading a dataset showed. `lines` are for the terminal."""

    key: str
    failure: str = ""
    task: Task = "classification"
    shape: Shape = Shape()
    lines: list[Translatable] = []


class SavedPlan(BaseModel):
    """The part of a plan that the next run reads. `scratch` is a folder that ends with its run."""

    checksums: dict[str, str] = {}
    infos: dict[str, DatasetInfo] = {}
    scratch: Path = Path()


class ResultsFolder:
    def __init__(self, folder: Path, is_claimed: bool = False) -> None:
        self.folder, self.is_claimed = folder.absolute(), is_claimed
        self.plan_file = self.folder / STATE / "plan.json"

    @cached_property
    def last_plan(self) -> SavedPlan:
        return self.read_plan()

    def claim(self) -> None:
        """Hold the folder until this process ends, in whatever way."""
        if self.is_claimed:
            return
        self._lock = FileLock(self.folder / STATE / "lock", blocking=False, thread_local=False)
        try:
            self.is_claimed = bool(self._lock.acquire()) and self.last_plan == self.read_plan()
        except Timeout:
            pass
        except OSError as error:
            raise DtreeError(f"cannot write to {self.folder}: {error.strerror}") from None
        if not self.is_claimed:
            raise DtreeError(f"another run is using {self.folder}")

    def read_plan(self) -> SavedPlan:
        with suppress(OSError, ValidationError):
            return SavedPlan.model_validate_json(self.plan_file.read_bytes())
        return SavedPlan()

    def manifest(self, job: Job) -> Manifest:
        return _read(self.folder / job.state_file())

    def is_intact(self, manifest: Manifest) -> bool:
        return all(self._holds(name, expected) for name, expected in manifest.files.items())

    def refuse_to_replace(self, names: Iterable[str], ours: Collection[str] = ()) -> None:
        for name in names:
            if name not in ours and os.path.lexists(self.folder / name):
                raise DtreeError(
                    f"{self.folder / name} is in the way, and dtree did not write it: "
                    "move it, or choose another folder for the results"
                )

    def save(self, job: Job, manifest: Manifest, files: Files) -> None:
        """Replace whatever the job wrote before with these files."""
        path = self.folder / job.state_file()
        contents = {
            (job.folder / name).as_posix(): text.encode() if isinstance(text, str) else text
            for name, text in files.items()
        }
        self._discard(path)
        self.refuse_to_replace(contents)
        manifest.files = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
        write_whole(path, manifest.model_dump_json().encode(), path)
        for name, data in contents.items():
            write_whole(self.folder / name, data, path)

    def written(self) -> set[str]:
        return {name for path in self._manifests() for name in _read(path).files}

    def keep_only(self, jobs: Iterable[Job]) -> None:
        """Remove what every other job wrote, in this study or an earlier one."""
        others = set(self._manifests()) - {self.folder / job.state_file() for job in jobs}
        emptied: set[Path] = set()
        # The report goes first, so that it never outlasts what it speaks of.
        for path in sorted(others, key=lambda path: (path.parent.name != "report", path)):
            emptied.update(*(Path(name).parents[:-1] for name in self._discard(path)))
            for ending in (".log", ".tmp", ".done"):
                path.with_suffix(ending).unlink(missing_ok=True)
        for folder in sorted(emptied, reverse=True):
            with suppress(OSError):
                (self.folder / folder).rmdir()

    def _manifests(self) -> Iterable[Path]:
        return filter(Path.is_file, (self.folder / STATE).glob("*/**/*.json"))

    def _discard(self, path: Path) -> Iterable[str]:
        files = _read(path).files
        for name, expected in files.items():
            file = self.folder / name
            if self._holds(name, expected):
                file.unlink()
            elif os.path.lexists(file):
                others = (file.with_stem(f"{file.stem}.edited-{n}") for n in count(1))
                file.rename(next(other for other in others if not os.path.lexists(other)))
        path.unlink(missing_ok=True)
        return files

    def _holds(self, name: str, expected: str) -> bool:
        return (self.folder / name).is_file() and checksum(self.folder / name) == expected


def results_among(paths: Collection[Path]) -> set[Path]:
    """Those that dtree wrote, as `*.csv` finds when the results are beside the data."""
    folders = map(ResultsFolder, {folder for path in paths for folder in path.parents})
    return {each.folder / name for each in folders for name in each.written()} & set(paths)


def write_whole(path: Path, data: bytes, beside: Path) -> None:
    """The draft lies `beside` a file of dtree's own, where it can harm none of the user's."""
    draft = beside.with_suffix(".tmp")
    draft.parent.mkdir(parents=True, exist_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read(path: Path) -> Manifest:
    with suppress(OSError, ValidationError):
        return Manifest.model_validate_json(path.read_bytes())
    return Manifest()
