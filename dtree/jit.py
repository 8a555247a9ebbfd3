"""The kinds of compiled function. Numba is imported only when one is first used."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
# NumPy arrays and their records as compiled code sees them, with fields as attributes.
Array = Any
Record = Any


def kernel(function: Function) -> Function:
    """A function that Python calls. It frees the interpreter lock, and is cached on disk."""
    return cast(Function, _Kernel(function))


def step(function: Function) -> Function:
    """A part of a kernel that neither makes nor returns an array, and so counts no references."""
    return cast(Function, _Step(function, _nrt=False))


def inlined_step(function: Function) -> Function:
    """A step that is copied into each caller, where its constant arguments fold away."""
    return cast(Function, _Step(function, _nrt=False, forceinline=True))


def allocating_step(function: Function) -> Function:
    """A part of a kernel that makes arrays."""
    return cast(Function, _Step(function, _nrt=True))


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    @cached_property
    def compiled(self) -> Any:
        from dtree.compiler import as_kernel

        return as_kernel(self.function)

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)


class _Step:
    def __init__(self, function: Callable[..., Any], **flags: bool) -> None:
        self.function, self.flags = function, flags

    @cached_property
    def compiled(self) -> Any:
        from dtree.compiler import as_step

        return as_step(self.function, **self.flags)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks this of a global that it does not know."""
        return self.compiled._numba_type_
