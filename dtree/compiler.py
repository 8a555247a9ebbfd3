"""Numba, set up to compile kernels quickly and to load them quickly."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite.binding import Linkage
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from dtree.cache import kernel_folder

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def as_kernel(function: Callable[..., Any]) -> Any:
    compiled = numba.njit(function, nogil=True, _nrt=True, **OPTIONS)
    # Numba reads its cache folder as it makes a cache. Other libraries keep theirs.
    with global_compiler_lock:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(kernel_folder())
        try:
            compiled._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_DIR = theirs
    return compiled


def as_step(function: Callable[..., Any], **flags: bool) -> Any:
    """Only kernels can call it. Its scalars take their annotated types, so it compiles once."""
    compiled = numba.njit(
        function, pipeline_class=_StepCompiler, no_cpython_wrapper=True, **flags, **OPTIONS
    )
    annotations, specialise = function.__annotations__.values(), compiled.get_call_template
    compiled.get_call_template = lambda types, keywords: specialise(
        tuple(map(SCALARS.get, annotations, types)), keywords
    )
    return compiled


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing all that only compiling needs, such as SciPy."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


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
