"""Addresses in compiled code: named tuples passed by reference, and records fetched early.

Numba passes a tuple of arrays as seven words per array, which costs more than the work in a small
node, and makes compiling slow. A reference has the tuple's fields, and is one word.
"""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing.templates import AttributeTemplate, Signature
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from dtree._numba.jit import by_reference, none_of, prefetch


class Reference(types.Type):  # type: ignore[misc]
    def __init__(self, target: types.BaseNamedTuple) -> None:
        self.target = target
        super().__init__(f"&{target}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.target.instance_class.__name__, ()

    def field(self, name: str) -> types.Type:
        member = self.target[self.target.fields.index(name)]
        return Reference(member) if isinstance(member, types.BaseNamedTuple) else member


@register_model(Reference)
class Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, reference: Reference) -> None:
        address = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, address)


@infer_getattr
class Attributes(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> types.Type:
        return reference.field(name)


def load_field(
    context: BaseContext, builder: ir.IRBuilder, reference: Reference, address: ir.Value, name: str
) -> ir.Value:
    address = cgutils.gep_inbounds(builder, address, 0, reference.target.fields.index(name))
    if isinstance(reference.field(name), Reference):
        return address
    # The tuple never changes under one address, which `take_address` makes look new each time.
    value = builder.load(address)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return imputils.impl_ret_borrowed(context, builder, reference.field(name), value)


def type_reference(_: object) -> Callable[[types.Type], types.Type]:
    return lambda fields: Reference(fields)


def take_address(
    _: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
) -> ir.Value:
    address = cgutils.alloca_once_value(builder, arguments[0])
    # An empty barrier, so that no load of a field can be moved ahead of this store.
    barrier = ir.FunctionType(address.type, [address.type])
    return builder.asm(barrier, "", "=r,0,~{memory}", [address], side_effect=True)


def type_none_of(_: object) -> Callable[[types.Type], types.Type]:
    return lambda array: array


def make_empty(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
) -> ir.Value:
    kind = context.make_array(signature.return_type)
    given, made = kind(context, builder, arguments[0]), kind(context, builder)
    made.data, made.itemsize, made.strides = given.data, given.itemsize, given.strides
    return made._getvalue()


def type_prefetch(_: object) -> Callable[[types.Type], types.Type]:
    return lambda record: types.void


def hint_address(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
) -> ir.Value:
    word, address = ir.IntType(32), builder.bitcast(arguments[0], cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, word(0), word(3), word(1)])
    return context.get_dummy_value()


lower_getattr_generic(Reference)(load_field)
type_callable(by_reference)(type_reference)
lower_builtin(by_reference, types.BaseNamedTuple)(take_address)
type_callable(none_of)(type_none_of)
lower_builtin(none_of, types.Array)(make_empty)
type_callable(prefetch)(type_prefetch)
lower_builtin(prefetch, types.Record)(hint_address)
