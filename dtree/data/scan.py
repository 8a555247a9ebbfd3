"""Passes over the bytes of a file, which may be gigabytes long: in cached blocks, on all cores."""

import os
from collections.abc import Callable, Iterable
from mmap import mmap
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dtree.threads import ThreadPool

Bytes = bytes | mmap
Block = NDArray[np.uint8]
Item = TypeVar("Item")
Result = TypeVar("Result")
BLOCK = 1 << 19
BLOCKS_PER_JOB = 8
ROWS_WORTH_THREADS = 20_000


def on_all_cores(
    work: Callable[[Item], Result], columns: Iterable[Item], rows: int
) -> list[Result]:
    return ThreadPool(min(os.cpu_count() or 1, 8) * (rows >= ROWS_WORTH_THREADS)).map(work, columns)


def by_block(
    work: Callable[[Block], Result], data: Bytes | memoryview, overlap: int = 0
) -> list[Result]:
    array = np.frombuffer(data, np.uint8)
    starts = range(0, len(array), BLOCK)

    def job(first: int) -> list[Result]:
        return [work(array[at : at + BLOCK + overlap]) for at in starts[first:][:BLOCKS_PER_JOB]]

    jobs = range(0, len(starts), BLOCKS_PER_JOB)
    return [one for part in on_all_cores(job, jobs, len(array) // 500) for one in part]


def count_lines(data: Bytes) -> int:
    ends = sum(by_block(lambda block: int(np.count_nonzero(block == ord("\n"))), data))
    return ends + (data[-1:] != b"\n")
