"""A dataset's entry in the study. Every run reads it, so it imports nothing heavy."""

import codecs
import glob
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from dtree.data.schema import Task
from dtree.errors import DtreeError

# The ending of a compressed file's name, and the standard module that opens it.
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zipfile"}
# The keys that mean something for some formats only.
LAYOUT_KEYS = ("encoding", "delimiter", "header", "data_line", "row_names", "sheet")
SOURCES = ("path", "sklearn", "openml", "url")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Cost = Annotated[float, Field(ge=0, le=1e12)]
Edges = Annotated[
    tuple[Annotated[float, Field(allow_inf_nan=False)], ...],
    Field(min_length=1),
    BeforeValidator(_listed),
]


class Reading(BaseModel):
    """How to read a file, where the file itself leaves doubt."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    encoding: str | None = None
    """The text encoding, such as gbk or big5."""
    sheet: str | None = None
    """The workbook's sheet, by name or by number from 1."""
    delimiter: Annotated[str, Field(pattern=r"^[\t -~]$")] | None = None
    """The character between cells. A space stands for any run of blanks."""
    header: Annotated[int, Field(ge=1)] | bool | None = None
    """The line that names the columns, or whether there is one."""
    data_line: Annotated[int, Field(ge=1)] | None = None
    """The line of the first row of data. Lines between the names and it are passed over."""
    row_names: bool | None = None
    """Where the header is one name short: whether the first column lacks one, or else the last."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    nominal: Words = ()
    """Columns whose cells are labels, whatever they look like."""
    numeric: Words = ()
    """Columns whose cells are numbers, whatever they look like."""
    missing_values: Words | dict[str, Words] = ()
    """More cells that mean a missing value: a list for every column, or a list per column."""

    @property
    def not_numeric(self) -> tuple[str, ...]:
        """The columns whose cells say nothing about the decimal mark."""
        return self.nominal

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(codecs.lookup(name or "utf-8").name)
        except LookupError:
            raise DtreeError(f"{name!r} is not a text encoding; try utf-8, gbk or big5") from None
        return name

    @field_validator("delimiter", mode="before")
    @classmethod
    def _spell_out_blanks(cls, value: Any) -> Any:
        return {"tab": "\t", r"\t": "\t", "space": " "}.get(str(value), value)


class Rereading(Reading):
    """How to read a new file, given the training file's labels and whether it had no header."""

    labels: frozenset[str] = frozenset()
    unnamed: bool = False


class DatasetSpec(Reading):
    """Where a dataset comes from, and what its columns are for."""

    path: Path | None = None
    """A file, or a pattern that gives one dataset per file; relative to the study."""
    sklearn: Literal["iris", "wine", "breast_cancer", "digits", "diabetes"] | None = None
    """One of the datasets that come with scikit-learn."""
    openml: Annotated[int, Field(ge=1)] | None = None
    """The number of a dataset on OpenML."""
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    """A file to download. It needs `sha256`."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    """The checksum of the file at `url`."""
    target: str | None = None
    """The column to predict. By default, the one named class, target or label, else the last."""
    task: Task | None = None
    """By default, decided from the target's values."""
    classes: Words = ()
    """Every class, in the order that breaks ties."""
    positive: str | None = None
    """Of two classes, the one that sensitivity and the ROC curve are about."""
    costs: dict[str, Cost | dict[str, Cost]] = {}
    """For each actual class, the cost of missing it, or of each prediction. By default, 1."""
    features: Words = ()
    """The only columns to learn from."""
    ignore: Words = ()
    """Columns to leave out."""
    bins: dict[str, Edges] = {}
    """Numeric columns to cut into intervals, each with its edges."""
    weight: str | None = None
    """The column that holds each row's weight."""
    group: str | None = None
    """The column, never a feature, whose rows stay together in every division of the data."""
    test: Path | None = None
    """A second file, which each algorithm scores once; relative to the study."""
    credit: str | None = None
    """Whose data this is, for the report."""

    @property
    def not_numeric(self) -> tuple[str, ...]:
        return self.nominal + self.ignore

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if sum(getattr(self, source) is not None for source in SOURCES) != 1:
            raise DtreeError("give exactly one of path, sklearn, openml and url")
        if (self.url is None) != (self.sha256 is None):
            raise DtreeError("url and sha256 go together: the checksum pins what is downloaded")
        for key in LAYOUT_KEYS if self.sklearn else ():
            if getattr(self, key) is not None:
                raise DtreeError(f"{key} has no effect on a dataset of scikit-learn")
        if len(set(self.classes)) < len(self.classes):
            raise DtreeError("classes names a class twice")
        for key in ("classes", "positive", "costs") if self.task == "regression" else ():
            if getattr(self, key):
                raise DtreeError(f"{key} has no effect with task: regression")
        if self.features and self.ignore:
            raise DtreeError("give features or ignore, not both")
        for name, edges in self.bins.items():
            if any(low >= high for low, high in pairwise(edges)):
                raise DtreeError(f"the bins of {name!r} must rise from each edge to the next")
        return self

    def located(self, name: str, folder: Path) -> list[tuple[str, Self]]:
        """This entry with its paths made absolute. A pattern gives an entry for each file."""
        test = self.test and (folder / self.test.expanduser()).absolute()
        if test and not test.is_file():
            raise DtreeError(f"test: there is no file {test}")
        entry = self.model_copy(update={"test": test}) if test else self
        if self.path is None:
            return [(name, entry)]
        given = self.path.expanduser()
        if (folder / given).is_file():
            files = [(name, folder / given)]
        elif glob.has_magic(str(given)):
            # Unlike Path.glob, this takes absolute patterns and passes over hidden files.
            found = sorted(glob.glob(str(given), root_dir=folder, recursive=True))  # noqa: PTH207
            paths = [folder / match for match in found]
            # Excel keeps a lock file, ~$NAME, beside a workbook that is open.
            files = [(stem(p), p) for p in paths if p.is_file() and not p.name.startswith("~$")]
            if not files:
                raise DtreeError(f"no file matches {folder / given}")
        else:
            raise DtreeError(f"there is no file {folder / given}")
        return [(n, entry.model_copy(update={"path": path.absolute()})) for n, path in files]


def stem(path: Path) -> str:
    """A file's name without the endings of its format and compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).stem
