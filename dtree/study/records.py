"""What a job leaves behind to say how it ended and which files it wrote."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

STATE = ".dtree"


class Record(BaseModel):
    """`reason` says in one line why a job failed or was skipped. `files` has their checksums."""

    key: str
    status: Literal["ok", "failed", "skipped"] = "ok"
    reason: str = ""
    seconds: float = 0.0
    files: dict[str, str] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        """A job that has left no record counts as failed."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls(key="", status="failed", reason="the job did not finish")


def results_among(paths: Collection[Path]) -> set[Path]:
    """Those that dtree wrote, as `*.csv` finds when the results are beside the data."""
    folders = {folder for path in paths for folder in path.parents}
    written = {
        folder / name
        for folder in folders
        for record in (folder / STATE).glob("*/*.json")
        for name in Record.read(record).files
    }
    return written.intersection(paths)
