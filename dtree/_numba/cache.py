"""Where compiled kernels are kept, and under what names.

Numba's own cache goes by the path and date of a kernel's file, and misses an edit to a function
that the kernel calls. Here a name follows from all the code and constants that a kernel reaches.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import get_args

import numpy as np
from platformdirs import user_cache_path

from dtree._numba.arrays import Record
from dtree._numba.jit import Kernel, Step


@cache
def kernel_folder() -> Path:
    """The user's cache folder or, if that cannot be written, a temporary one of their own."""
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("dtree")) / "kernels"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    with suppress(OSError, AttributeError):
        folder = Path(tempfile.gettempdir()) / f"dtree-kernels-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        # What is loaded from it is run, so no one else may have been able to write there.
        if (found := folder.lstat()).st_uid == os.getuid() and not found.st_mode & 0o077:
            return folder
    return Path(tempfile.mkdtemp(prefix="dtree-kernels-"))


def read(name: str) -> bytes | None:
    """What `write` stored, or None if that is absent or damaged."""
    with suppress(OSError):
        stored = (kernel_folder() / name).read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    return None


def write(name: str, content: bytes) -> None:
    """A full disk, or a reader that comes too early, costs only the time to compile again."""
    with suppress(OSError):
        (kernel_folder() / name).write_bytes(hashlib.sha256(content).digest() + content)


def fingerprint(kernels: Iterable[Kernel]) -> str:
    digest, seen = hashlib.sha256(_toolchain()), set[int]()
    for kernel in kernels:
        for part in _describe(kernel, seen):
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:24]


@cache
def _toolchain() -> bytes:
    versions = [sys.version_info[:3], np.__version__, version("numba"), version("llvmlite")]
    sources = (Path(__file__).with_name(name) for name in ("compiler.py", "addresses.py"))
    return repr(versions).encode() + b"".join(source.read_bytes() for source in sources)


def _describe(value: object, seen: set[int]) -> Iterator[object]:
    """Everything about a value that its machine code depends on."""
    if isinstance(value, Kernel | Step):
        function = value.function
        yield function.__module__, function.__name__, getattr(value, "flags", None)
        if id(value) not in seen:
            seen.add(id(value))
            names, known = function.__code__.co_names, function.__globals__
            used = [known[name] for name in names if name in known]
            for part in (function.__code__, *function.__annotations__.values(), *used):
                yield from _describe(part, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_consts
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, ModuleType | FunctionType):
        yield value.__name__
    elif parts := get_args(value):
        for part in parts:
            yield from _describe(part, seen)
    elif isinstance(value, type):
        yield value.__module__, value.__name__
        if issubclass(value, Record | tuple) and id(value) not in seen:
            seen.add(id(value))
            for name, hint in getattr(value, "__annotations__", {}).items():
                yield name
                yield from _describe(hint, seen)
    else:
        yield value
