"""The kinds of compiled function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from dtree.cache import kernel_folder

Function = TypeVar("Function", bound=Callable[..., Any])
# NumPy arrays and their records as compiled code sees them, with fields as attributes.
Array = Any
Record = Any

SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def kernel(function: Function) -> Function:
    """A function that Python calls. It frees the interpreter lock, and is cached on disk."""
    # Numba reads its cache folder as it decorates. Other libraries keep theirs.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(kernel_folder())
    try:
        options = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": True}
        return cast(Function, numba.njit(function, cache=True, nogil=True, **options))
    finally:
        numba.config.CACHE_DIR = theirs


def step(function: Function) -> Function:
    """A part of a kernel that neither makes nor returns an array, and so counts no references."""
    return _inner(function, _nrt=False)


def inlined_step(function: Function) -> Function:
    """A step that is copied into each caller, where its constant arguments fold away."""
    return _inner(function, _nrt=False, forceinline=True)


def allocating_step(function: Function) -> Function:
    """A part of a kernel that makes arrays."""
    return _inner(function, _nrt=True)


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into kernels, and is optimised and assembled there.

    Numba would do both again at every level of calls, which is a third of the time to compile.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for shared, own in zip(
            self._shared_module.functions, self._final_module.functions, strict=True
        ):
            if not own.is_declaration:
                own.linkage = "available_externally"
                if shared.linkage == Linkage.external:
                    shared.linkage = "linkonce_odr"


class _StepCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def _inner(function: Function, **flags: bool) -> Function:
    """Only kernels can call it. Its scalars take their annotated types, so it compiles once."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(function, pipeline_class=_StepCompiler, **flags, **options)
    annotations, specialise = function.__annotations__.values(), compiled.get_call_template
    compiled.get_call_template = lambda types, keywords: specialise(
        tuple(map(SCALARS.get, annotations, types)), keywords
    )
    return cast(Function, compiled)
