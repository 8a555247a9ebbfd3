"""Numba, set up to compile kernels quickly and to load them quickly."""

import hashlib
import pickle
from collections.abc import Callable
from itertools import product
from typing import Annotated, Any, Union, cast, get_args, get_origin

import numba
from llvmlite.binding import Linkage
from numba import types
from numba.core.base import BaseContext
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import typeof_impl

import dtree._numba.addresses  # noqa: F401  (which teaches Numba `by_reference` and the like)
from dtree._numba import cache
from dtree._numba.arrays import Record, Records, RecordType
from dtree._numba.jit import Kernel, Step

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def compile_kernel(kernel: Kernel) -> "Dispatcher[Any]":
    compiled = numba.njit(kernel.function, nogil=True, _nrt=True, **OPTIONS)
    compiled._cache = _Cache(kernel)
    hints = [hint for name, hint in kernel.function.__annotations__.items() if name != "return"]
    choices = (get_args(hint) if get_origin(hint) is Union else [hint] for hint in hints)
    for signature in product(*choices):
        compiled.compile(tuple(map(_numba_type, signature)))
    compiled.disable_compile()
    return cast("Dispatcher[Any]", compiled)


def compile_step(step: Step) -> "Dispatcher[Any]":
    """Only kernels can call it. Its scalars take their annotated types, so it compiles once."""
    compiled = numba.njit(
        step.function,
        pipeline_class=_StepCompiler,
        no_cpython_wrapper=True,
        **step.flags,
        **OPTIONS,
    )
    hints, specialise = step.function.__annotations__.values(), compiled.get_call_template
    compiled.get_call_template = lambda given, keywords: specialise(
        tuple(map(SCALARS.get, hints, given)), keywords
    )
    return cast("Dispatcher[Any]", compiled)


def _numba_type(hint: type) -> types.Type:
    if get_origin(hint) is Records:
        return types.Array(numba.from_dtype(get_args(hint)[0].dtype), 1, "C")
    if get_origin(hint) is Annotated:
        element, ndim, order, readonly = get_args(hint)[1]
        return types.Array(numba.from_dtype(element), ndim, order, readonly)
    if issubclass(hint, tuple):
        members = [_numba_type(member) for member in hint.__annotations__.values()]
        return types.BaseTuple.from_types(members, hint)
    return SCALARS[hint]


def _type_of_record_class(kind: type[Record], _: object) -> types.DType:
    return types.DType(numba.from_dtype(kind.dtype))


typeof_impl.register(RecordType)(_type_of_record_class)


class _Cache(NullCache):  # type: ignore[misc]
    """Loads machine code without first importing all that only compiling needs, such as SciPy."""

    def __init__(self, kernel: Kernel) -> None:
        self.stem = f"{kernel.function.__name__}-{cache.fingerprint([kernel])}"

    def name(self, signature: tuple[types.Type, ...], context: BaseContext) -> str:
        target = repr((signature, context.codegen().magic_tuple()))
        return f"{self.stem}-{hashlib.sha256(target.encode()).hexdigest()[:8]}"

    def load_overload(
        self, signature: tuple[types.Type, ...], context: BaseContext
    ) -> CompileResult | None:
        rtsys.initialize(context)
        stored = cache.read(self.name(signature, context))
        return CompileResult._rebuild(context, *pickle.loads(stored)) if stored else None

    def save_overload(self, signature: tuple[types.Type, ...], result: CompileResult) -> None:
        cache.write(self.name(signature, result.target_context), dumps(result._reduce()))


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
    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
