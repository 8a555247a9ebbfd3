"""Running kernels side by side, in a way that can be watched and stopped."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[float], None]

SECONDS_BETWEEN_REPORTS = 0.1


class Crew:
    """The threads of one job. Kernels return early once `stop` is set."""

    def __init__(self, threads: int = 1, progress: Progress | None = None) -> None:
        self.threads = threads
        self.progress = progress
        self.stop = np.zeros(1, np.bool_)
        self.share_done: Callable[[], float] = lambda: 0.0

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Each item's result. The caller's thread only waits, so Ctrl-C reaches it at once."""
        if not self.threads:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.threads) as pool:
            futures = [pool.submit(work, item) for item in items]
            try:
                pending = set(futures)
                while pending:
                    done, pending = wait(pending, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    if self.progress:
                        self.progress(min(self.share_done(), 1.0))
            except BaseException:
                self.stop[0] = True
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]

    def alone(self) -> "Crew":
        """A crew of no threads, which works in its caller's, and stops when this one does."""
        crew = Crew(threads=0)
        crew.stop = self.stop
        return crew
