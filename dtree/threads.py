"""Running kernels side by side, in a way that can be watched and stopped."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Condition
from typing import Generic, TypeVar

import numpy as np

from dtree._numba.jit import DISABLED

Item = TypeVar("Item")
Returned = TypeVar("Returned")
Progress = Callable[[float], None]

SECONDS_BETWEEN_REPORTS = 0.1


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
        with ThreadPoolExecutor(at_once or self.threads) as executor:
            try:
                futures = [executor.submit(work, item) for item in items]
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
                executor.shutdown(cancel_futures=True)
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


class Backlog(Generic[Item]):
    """Items for several threads to work off, where each item may give rise to more."""

    def __init__(self, items: list[Item]) -> None:
        self.items, self.n_busy, self.changed = items, 0, Condition()

    def work_off(self, advance: Callable[[Item], list[Item]], fit: Callable[[], bool]) -> None:
        """Advance items until none is left, or this thread is no longer `fit` to."""
        while fit():
            with self.changed:
                self.changed.wait_for(lambda: self.items or not self.n_busy)
                if not self.items:
                    return
                item, self.n_busy = self.items.pop(), self.n_busy + 1
            more = []
            try:
                more = advance(item)
            finally:
                with self.changed:
                    self.items += more
                    self.n_busy -= 1
                    self.changed.notify_all()
