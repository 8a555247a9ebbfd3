"""A mistake in some settings, told in one line that names its place and the nearest valid word."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from dtree.errors import DtreeError

Place = tuple[str, ...]


class Mistake(DtreeError):
    """`place` is the path of keys that leads to it."""

    def __init__(self, place: Place, fault: str) -> None:
        super().__init__(f"{'.'.join(place)}: {fault}" if place else fault)
        self.place = place


@contextmanager
def at(*place: str, model: type[BaseModel] = BaseModel) -> Iterator[None]:
    """Say where the errors of this block lie. `model` knows the keys that are valid there."""
    try:
        yield
    except ValidationError as error:
        raise _explain(error, place, model) from None
    except DtreeError as error:
        raise Mistake(place, str(error)) from None


def _explain(error: ValidationError, outer: Place, model: type[BaseModel]) -> Mistake:
    # A misspelt key is also a missing one, and the spelling is the cause.
    errors: list[Any] = sorted(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
    first = errors[0]
    keys = tuple(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        if len(keys) > 1:
            model = _section(model.model_fields[keys[0]].annotation)
        return Mistake(outer + keys, f"unknown key; {_hint(keys[-1], list(model.model_fields))}")
    if first["type"] == "value_error":
        return Mistake(outer + keys, str(first["ctx"]["error"]))
    if first["type"] == "missing":
        return Mistake(outer + keys, "this key is needed")

    # Each member of a union fails in turn, under a last key that is the name of its type.
    if _names_a_type(keys[-1:]):
        keys = keys[:-1]
        errors = [e for e in errors if tuple(map(str, e["loc"][:-1])) == keys]
    else:
        errors = [first]
    given = first["input"]
    wanted = " or ".join(dict.fromkeys(map(_wanted, errors)))
    words = re.findall(r"'(\w+)'", wanted)
    hint = f"; did you mean {near}?" if (near := _nearest(str(given), words)) else ""
    shown = "nothing" if given is None else f"{given!r:.60}"
    return Mistake(outer + keys, f"expected {wanted}, found {shown}{hint}")


def _section(annotation: Any) -> Any:
    """The model of a field, or of each entry in it."""
    entry = get_args(annotation)[1] if get_args(annotation) else annotation
    return get_args(entry)[0] if get_args(entry) else entry


def _names_a_type(last: Place) -> bool:
    return any(re.fullmatch(r"[\w-]+\[.*\]|constrained-\w+|bool|int|float|str", k) for k in last)


def _wanted(error: Any) -> str:
    if error["type"] in ("model_type", "dict_type"):
        return "keys with values, as in {key: value}"
    if error["type"] == "too_short":
        return "at least one entry"
    if error["type"] == "path_type":
        return "a path"
    return re.sub(r"^\w+ should (be )?|, unable to .*", "", error["msg"])


def _nearest(word: str, valid: Sequence[str]) -> str | None:
    plain = unicodedata.normalize("NFKC", word).lower()
    return next(iter(difflib.get_close_matches(plain, valid, n=1)), None)


def _hint(word: str, valid: Sequence[str]) -> str:
    near = _nearest(word, valid)
    return f"did you mean {near}?" if near else f"the keys here are {', '.join(valid)}"
