"""The error that users are shown."""

from collections.abc import Iterator
from contextlib import contextmanager


class DtreeError(ValueError):
    """A mistake in the user's data, study or options. The message is one line that names it."""


@contextmanager
def memory_errors_explained() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise DtreeError(
            "there is not enough memory for these trees; allow more, use fewer cores, "
            "or set max_depth or min_samples_leaf"
        ) from None
