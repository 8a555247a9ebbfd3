"""The results folder, and the record in it of which job wrote which file.

A job's record lists its key and a checksum of each file, and is written before the files are moved
into place. So a result counts only if it is whole and current, however the last run ended, and a
file that no record lists is the user's.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from dtree.errors import DtreeError
from dtree.study.code import checksum
from dtree.study.jobs import Job
from dtree.study.plan import STAGES, Plan
from dtree.study.records import STATE, Record

Files = Mapping[str, str | bytes]


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = folder / STATE
        self._lock = FileLock(self.state / "lock", blocking=False, thread_local=False)

    def lock(self) -> None:
        """Hold the folder until this process ends, in whatever way."""
        self.state.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise DtreeError(f"another run is using {self.folder.resolve()}") from None

    def leave_plan(self, plan: Plan) -> None:
        """For jobs in other processes."""
        text = plan.model_dump_json(exclude_unset=True).encode()
        _write_whole(self.state / "plan.json", text, self.state / "plan.tmp")

    def plan(self) -> Plan:
        return Plan.model_validate_json((self.state / "plan.json").read_bytes())

    def state_file(self, job: Job, ending: str) -> Path:
        return self.state / job.stage / f"{job.name}.{ending}"

    def log(self, job: Job, text: str) -> None:
        with suppress(OSError), self.state_file(job, "log").open("ab") as file:
            file.write(text.encode(errors="backslashreplace"))

    def record(self, job: Job) -> Record:
        return Record.read(self.state_file(job, "json"))

    def is_current(self, job: Job) -> bool:
        record = self.record(job)
        intact = (self._holds(name, expected) for name, expected in record.files.items())
        is_done = self.state_file(job, "done").exists() and record.status != "failed"
        return is_done and record.key == job.key and all(intact)

    def refuse_to_replace(self, names: Iterable[str]) -> None:
        for name in names:
            if os.path.lexists(self.folder / name):
                raise DtreeError(
                    f"{self.folder.resolve() / name} is in the way, and dtree did not write it: "
                    "move it, or choose another folder for the results"
                )

    def save(self, job: Job, record: Record, files: Files) -> None:
        contents = {
            (job.folder / name).as_posix(): text.encode() if isinstance(text, str) else text
            for name, text in files.items()
        }
        self.refuse_to_replace(contents)
        record.files = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
        draft = self.state_file(job, "tmp")
        _write_whole(self.state_file(job, "json"), record.model_dump_json().encode(), draft)
        for name, data in contents.items():
            _write_whole(self.folder / name, data, draft)

    def discard(self, job: Job) -> None:
        self._discard(self.state_file(job, "json"))

    def keep_only(self, jobs: Collection[Job]) -> None:
        """Remove what every other job wrote, in this study or an earlier one."""
        kept = {(job.stage, job.name) for job in jobs}
        emptied: set[Path] = set()
        # The report goes first, so that it never outlasts what it speaks of.
        for stage in reversed(STAGES):
            for path in sorted((self.state / stage).glob("*")):
                if (stage, path.stem) not in kept:
                    emptied.update(*(Path(name).parents[:-1] for name in self._discard(path)))
        for folder in sorted(emptied, reverse=True):
            with suppress(OSError):
                (self.folder / folder).rmdir()

    def _discard(self, path: Path) -> Iterable[str]:
        files = Record.read(path).files if path.suffix == ".json" else {}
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


def _write_whole(path: Path, data: bytes, draft: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
