"""The kinds of compiled function. Numba is imported only when a kernel is first used.

With NUMBA_DISABLE_JIT=1 they all run as plain Python, where a debugger can follow them.
"""

import os
from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from dtree._numba.arrays import Item, Record, Records

if TYPE_CHECKING:
    from numba.core.dispatcher import Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])
Array = TypeVar("Array", bound=np.ndarray[Any, Any])
Fields = TypeVar("Fields", bound=tuple[object, ...])

DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
KERNELS: list["Kernel"] = []


def kernel(function: Function) -> Function:
    """A function that Python calls. It frees the interpreter lock, and is cached on disk.

    It is compiled for the types that its parameters are annotated with, and takes no others.
    """
    KERNELS.append(Kernel(function))
    return cast(Function, KERNELS[-1])


def step(function: Function) -> Function:
    """A part of a kernel that neither makes nor returns an array, and so counts no references."""
    return function if DISABLED else cast(Function, Step(function, _nrt=False))


def inlined_step(function: Function) -> Function:
    """A step that is copied into each caller, where its constant arguments fold away."""
    return function if DISABLED else cast(Function, Step(function, _nrt=False, forceinline=True))


def allocating_step(function: Function) -> Function:
    """A part of a kernel that makes arrays."""
    return function if DISABLED else cast(Function, Step(function, _nrt=True))


def by_reference(fields: Fields) -> Fields:
    """A named tuple as one address, for steps to pass around. The tuple must outlive them."""
    return fields


def none_of(array: Array) -> Array:
    """An empty array of the same type. Unlike a slice, it has no references to count."""
    return cast(Array, array[:0])


def prefetch(record: Record) -> None:
    """Start fetching a record that will soon be read."""


class Kernel:
    def __init__(self, function: Callable[..., object]) -> None:
        self.function, self.lock = function, Lock()
        self.compiled: Dispatcher | None = None

    def load(self) -> Callable[..., object]:
        """The machine code, from the cache if it is there."""
        if DISABLED:
            return np.errstate(all="ignore")(self.function)
        with self.lock:
            if self.compiled is None:
                from dtree._numba.compiler import compile_kernel

                self.compiled = compile_kernel(self)
        return cast(Callable[..., object], self.compiled)

    def __call__(self, *arguments: object) -> object:
        return (self.compiled or self.load())(*arguments)


class Step:
    """Called from Python, it runs as Python."""

    def __init__(self, function: Callable[..., object], **flags: bool) -> None:
        self.function, self.flags = function, flags

    @cached_property
    def _numba_type_(self) -> object:
        """Numba asks this of a global that it does not know."""
        from dtree._numba.compiler import compile_step

        self.compiled = compile_step(self)  # Numba's type refers to it only weakly
        return self.compiled._numba_type_

    def __call__(self, *arguments: object) -> object:
        return self.function(*arguments)


@allocating_step
def empty(kind: type[Item], size: int) -> Records[Item]:
    return np.empty(size, kind)  # type: ignore[return-value]
