"""A dataset's source, as the numbers that the learner reads."""

import io
from collections.abc import Mapping
from pathlib import Path

from dtree.data.spec import DatasetSpec
from dtree.errors import DtreeError
from dtree.study.checksums import checksum


def prepare(
    spec: DatasetSpec, group: str | None, checksums: Mapping[Path, str], inspected: Path
) -> dict[str, bytes]:
    """`inspected` holds the result if this machine has just read the data, to plan the run."""
    from dtree.data.prepare import prepare

    if inspected.exists():
        return {"prepared.npz": inspected.read_bytes()}
    prepare(spec, group).save(file := io.BytesIO())
    for path, expected in checksums.items():
        if checksum(path) != expected:
            raise DtreeError(f"{path.name} changed during the run; run the study again")
    return {"prepared.npz": file.getvalue()}
