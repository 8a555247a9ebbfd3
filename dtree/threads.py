"""Running kernels side by side, in a way that can be watched and stopped."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition
from typing import Generic, TypeVar

import numpy as np

from dtree._numba.jit import DISABLED

Item = TypeVar("Item")
Returned = TypeVar("Returned")
Progress = Callable[[float], None]

SECONDS_BETWEEN_REPORTS = 0.1

# By their number of threads. Starting and ending those takes as long as a small fit.
_spare_executors = defaultdict[int, list[ThreadPoolExecutor]](list)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare_executors.clear)


@contextmanager
def _borrowed_executor(threads: int) -> Iterator[ThreadPoolExecutor]:
    try:
        executor = _spare_executors[threads].pop()
    except IndexError:
        executor = ThreadPoolExecutor(threads)
    yield executor
    _spare_executors[threads].append(executor)


class ThreadPool:
    """The threads of one job; with none, it works in the caller's. Kernels watch `stop`."""

    def __init__(self, threads: int = 1, progress: Progress | None = None) -> None:
        self.threads = threads
        self.progress = progress
        self.stop = np.zeros(1, np.bool_)
        self.share_done: Callable[[], float] = lambda: 0.0
        self.reported = 0.0

    def map(
        self, work: Callable[[Item], Returned], items: Iterable[Item], at_once: int = 0
    ) -> list[Returned]:
        """Each item's result. The caller's thread only waits, so Ctrl-C reaches it at once.

        Without the JIT it does the work itself, where a debugger can follow.
        """
        if DISABLED or not self.threads or not (items := list(items)):
            return [work(item) for item in items]
        with _borrowed_executor(at_once or self.threads) as executor:
            futures = []
            try:
                for item in items:
                    futures.append(executor.submit(work, item))
                pending = set(futures)
                while pending:
                    done, pending = wait(pending, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    if any(future.exception() for future in done):
                        break
                    self.report()
            except BaseException:
                self.stop[0] = True
                raise
            finally:
                wait([future for future in reversed(futures) if not future.cancel()])
        return [future.result() for future in futures]

    def report(self) -> None:
        if self.progress:
            self.reported = max(self.reported, min(self.share_done(), 1.0))
            self.progress(self.reported)

    def alone(self, threads: int = 0) -> "ThreadPool":
        """A pool, by default of no threads, that stops when this one does."""
        pool = ThreadPool(threads)
        pool.stop = self.stop
        return pool


@dataclass
class Task(Generic[Item]):
    item: Item
    then: "Task[Item] | None"  # the task that waits for this one
    n_awaited: int = 0


class Backlog(Generic[Item]):
    """A stack of items for several threads to work off, where each may give rise to more.

    An item that `waits` starts only after all that were stacked on it, and all that came of those.
    """

    def __init__(self, first: Item, waits: Callable[[Item], bool]) -> None:
        self.ready, self.waits = [Task(first, None)], waits
        self.n_busy, self.changed = 0, Condition()
        # Kernels watch this, and hand work back before another thread has to wait for some.
        self.is_empty = np.zeros(1, np.bool_)

    def work_off(self, advance: Callable[[Item], list[Item]], fit: Callable[[], bool]) -> None:
        """Advance items until none is left, or this thread is no longer `fit` to."""
        while fit():
            with self.changed:
                self.changed.wait_for(lambda: self.ready or not self.n_busy)
                if not self.ready:
                    return
                task, self.n_busy = self.ready.pop(), self.n_busy + 1
                self.is_empty[0] = not self.ready
            more = None
            try:
                more = advance(task.item)
            finally:
                with self.changed:
                    if more is not None:
                        self._replace(task, more)
                    self.n_busy, self.is_empty[0] = self.n_busy - 1, not self.ready
                    self.changed.notify_all()

    def _replace(self, done: Task[Item], items: list[Item]) -> None:
        then = done.then
        tasks = [then] if then else []
        if then:
            then.n_awaited -= 1
        for item in items:
            tasks.append(Task(item, then))
            if then:
                then.n_awaited += 1
            then = tasks[-1] if self.waits(item) else then
        self.ready += [task for task in tasks if not task.n_awaited]
