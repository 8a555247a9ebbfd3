"""Passes over the bytes of a file, which may be gigabytes long: in cached chunks, on all cores."""

import os
from collections.abc import Callable, Iterable
from mmap import mmap
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dtree.threads import ThreadPool

Bytes = bytes | mmap
Chunk = NDArray[np.uint8]
Item = TypeVar("Item")
Output = TypeVar("Output")
CHUNK = 1 << 19
CHUNKS_PER_JOB = 8
ROWS_WORTH_THREADS = 20_000


def on_all_cores(
    work: Callable[[Item], Output], columns: Iterable[Item], rows: int
) -> list[Output]:
    return ThreadPool(min(os.cpu_count() or 1, 8) * (rows >= ROWS_WORTH_THREADS)).map(work, columns)


def by_chunk(
    work: Callable[[Chunk], Output], data: Bytes | memoryview, overlap: int = 0
) -> list[Output]:
    array = np.frombuffer(data, np.uint8)
    starts = range(0, len(array), CHUNK)

    def job(first: int) -> list[Output]:
        return [work(array[at : at + CHUNK + overlap]) for at in starts[first:][:CHUNKS_PER_JOB]]

    jobs = range(0, len(starts), CHUNKS_PER_JOB)
    return [one for part in on_all_cores(job, jobs, len(array) // 500) for one in part]


def count_lines(data: Bytes) -> int:
    ends = sum(by_chunk(lambda chunk: int(np.count_nonzero(chunk == ord("\n"))), data))
    return ends + (data[-1:] != b"\n")
