"""Checksums of what a result depends on: data, settings, and the code that makes it."""

import hashlib
import inspect
import json
import platform
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from dtree.errors import DtreeError
from dtree.evaluate.estimator import Estimator
from dtree.language import LOCALE
from dtree.learn.options import Options
from dtree.study import HOME, PACKAGE
from dtree.version import __version__

# The libraries whose version can change a result.
LIBRARIES = (
    "chardet",
    "clevercsv",
    "graphviz",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "pygraphviz",
    "pyreadstat",
    "python-calamine",
    "scikit-learn",
    "scipy",
)
IMPORT = re.compile(r"^\s*(?:from|import) dtree([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise DtreeError(f"cannot read {path}: {error.strerror}") from None


_source_checksum = cache(checksum)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=_plain).encode()).hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        # An option's default can depend on the task, so one that restates it is not the same.
        return value.model_dump(exclude_unset=isinstance(value, Options))
    return str(value) if isinstance(value, Path) else vars(value)


def versions() -> dict[str, str]:
    own = {"dtree": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in LIBRARIES}


def script_code(name: str) -> str:
    """A checksum of a script, all of dtree that it imports, and the assets beside that."""
    sources, new = set[Path](), {HOME / "workflow" / "scripts" / f"{name}.py"}
    while new:
        sources |= new
        # dtree/study imports every stage's settings, and those are in the jobs' keys already.
        new = {m for s in new if s.parent != PACKAGE / "study" for m in _imports(s)} - sources
    if PACKAGE / "report" in {source.parent for source in sources}:
        sources.update(PACKAGE.glob("report/static/[!.]*.*"), LOCALE.glob("*/*/*.po"))
    return digest(sorted(map(_source_checksum, sources)))


def estimator_code(estimator: Estimator) -> str:
    """The version of an estimator's package, and a checksum of the file that defines it."""
    kind = type(estimator.build())
    package = sys.modules[kind.__module__.partition(".")[0]]
    return f"{getattr(package, '__version__', '')} {checksum(Path(inspect.getfile(kind)))}".strip()


@cache
def _imports(source: Path) -> set[Path]:
    """Found in the text, since most imports are put off until they are needed."""
    modules = set()
    for module, names in IMPORT.findall(source.read_text("utf-8")):
        path = PACKAGE.joinpath(*module.split("."))
        modules |= {path, *(path / name for name in re.findall(r"\w+", names))}
    return {file for module in modules if (file := module.with_suffix(".py")).is_file()}
