"""The types of compiled code's arrays. Both mypy and the compiler read them."""

from collections.abc import Callable, Iterator
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    Self,
    SupportsIndex,
    TypeVar,
    cast,
    get_args,
    overload,
)

import numpy as np
from numpy.typing import NDArray


class Layout(NamedTuple):
    element: type[np.generic]
    ndim: int = 1
    order: str = "C"
    readonly: bool = False


Vector = Annotated[NDArray[np.float64], Layout(np.float64)]
Matrix = Annotated[NDArray[np.float64], Layout(np.float64, 2)]
Matrices = Annotated[NDArray[np.float64], Layout(np.float64, 3)]
Indices = Annotated[NDArray[np.intp], Layout(np.intp)]
IndexMatrix = Annotated[NDArray[np.intp], Layout(np.intp, 2)]
Int32s = Annotated[NDArray[np.int32], Layout(np.int32)]
UInt8Matrix = Annotated[NDArray[np.uint8], Layout(np.uint8, 2)]
UInt32s = Annotated[NDArray[np.uint32], Layout(np.uint32)]
UInt32Matrix = Annotated[NDArray[np.uint32], Layout(np.uint32, 2)]
UInt64s = Annotated[NDArray[np.uint64], Layout(np.uint64)]
Mask = Annotated[NDArray[np.bool_], Layout(np.bool_)]
# A dataset's own arrays, which may be the caller's: see `read_only`.
Targets = Annotated[NDArray[np.float64], Layout(np.float64, readonly=True)]
Cells = Annotated[NDArray[np.float64], Layout(np.float64, 2, readonly=True)]
CellsByRow = Annotated[NDArray[np.float64], Layout(np.float64, 2, "F", readonly=True)]

# A record's narrow fields. `int` and `float` are of 64 bits.
Int32 = Annotated[int, np.int32]
UInt32 = Annotated[int, np.uint32]

# An index that cannot be negative, which saves the test for wrapping around.
unsigned = cast(Callable[[float], int], np.uintp)


class RecordType(type):
    """The class of record classes, by which the compiler knows them."""


class Record(metaclass=RecordType):
    """A subclass declares the fields of an array's items, and is accepted as a NumPy dtype."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        hints = cls.__annotations__.items()
        fields = [(name, (get_args(hint) or [hint])[-1]) for name, hint in hints]
        # Items of type np.record have their fields as attributes outside compiled code too.
        assert not any(hasattr(np.record, name) for name, _ in fields), "NumPy has that name"
        cls.dtype = np.dtype((np.record, np.dtype(fields, align=True)))

    @classmethod
    def zeros(cls, size: int) -> "Records[Self]":
        return cast("Records[Self]", np.zeros(size, cls.dtype))


Item = TypeVar("Item", bound=Record)


class Records(np.ndarray[tuple[int], np.dtype[np.void]], Generic[Item]):
    """Annotates an array of records."""

    __class_getitem__ = Generic.__dict__["__class_getitem__"]

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __getitem__(self, key: slice | NDArray[np.integer] | NDArray[np.bool_]) -> Self: ...  # type: ignore[overload-overlap]
        @overload
        def __getitem__(self, key: SupportsIndex) -> Item: ...
        @overload
        def __getitem__(self, key: str | list[str]) -> NDArray[Any]: ...
        def __getitem__(self, key: object) -> object: ...
        def __setitem__(self, key: object, value: object) -> None: ...
        def __iter__(self) -> Iterator[Item]: ...  # type: ignore[override]


def read_only(values: NDArray[np.float64], by_row_too: bool = False) -> NDArray[np.float64]:
    """Values as `Targets`, `Cells` or, if allowed, `CellsByRow`. Usually this copies nothing."""
    order: Any = "F" if by_row_too and values.flags.f_contiguous else "C"
    view = np.asarray(values, np.float64, order).view()
    view.flags.writeable = False
    return view


def copied(records: Records[Item]) -> Records[Item]:
    """Copied as bytes, since NumPy's own `copy` goes field by field."""
    return cast("Records[Item]", records.view(np.uint8).copy().view(records.dtype))


def taken(records: Records[Item], places: NDArray[np.integer]) -> Records[Item]:
    """Some of the records. Indexing would go field by field too."""
    return cast("Records[Item]", records.take(places))
