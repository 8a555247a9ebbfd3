"""The files that hold an entry's evaluation: writing them, and reading them back."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from dtree.data.schema import Value
from dtree.evaluate.bootstrap import ResampledSplit
from dtree.evaluate.entries import Evaluated
from dtree.learn.explanation import Stability
from dtree.learn.options import Options

Item = TypeVar("Item")
STABILITY = TypeAdapter(dict[int, Stability])
RESAMPLED = TypeAdapter(dict[int, ResampledSplit])


def to_files(evaluated: Evaluated, stability: bool) -> dict[str, bytes]:
    files = {
        "predictions.parquet": evaluated.outcome.predictions.to_parquet(index=False),
        "scores.json": evaluated.outcome.scores.model_dump_json().encode() + b"\n",
    }
    if stability:
        files["resampled.json"] = RESAMPLED.dump_json(evaluated.resampled) + b"\n"
        files["stability.json"] = STABILITY.dump_json(evaluated.stability) + b"\n"
    return files


def load_options(path: Path) -> Options:
    return Options.model_validate_json(path.read_bytes())


def load_by_node(kind: TypeAdapter[dict[int, Item]], path: Path | None) -> dict[int, Item]:
    return kind.validate_json(path.read_bytes()) if path and path.exists() else {}


def load_predicted(path: Path) -> list[Value]:
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as file:
        return list(ParquetFile(file).read(["predicted"], use_threads=False)[0].to_pylist())
