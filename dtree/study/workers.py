"""Processes that do the jobs, so that Python's work uses every core.

Each is a pool of one, since a crash breaks a whole pool and must cost only one job.
"""

import io
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from contextlib import redirect_stderr, redirect_stdout, suppress
from ctypes import c_double
from functools import cache
from multiprocessing import forkserver
from multiprocessing.util import Finalize
from pathlib import Path
from threading import Lock, Thread, Timer
from types import FrameType
from typing import TypeVar

from dtree.errors import DtreeError
from dtree.study import HOME

Output = TypeVar("Output")

# The libraries that jobs use are safe to fork on Linux alone.
CONTEXT = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
_share_done, _starting = c_double(), Lock()


class Workers:
    """They run in the folder that is current now."""

    def __init__(self) -> None:
        self.folder, self.stopped_by = Path.cwd(), 0
        self._idle: list[tuple[ProcessPoolExecutor, c_double, int]] = []
        self._pids: list[int] = []

    def call(
        self,
        function: Callable[[], Output],
        log: Path | None = None,
        advance: Callable[[float], None] = lambda share: None,
    ) -> Output:
        """Any failure is raised as one line. `log` gets its traceback, and all that was printed."""
        try:
            pool, share, pid = worker = self._idle.pop()
        except IndexError:
            with _starting:
                start_server()
            share = CONTEXT.RawValue(c_double)
            pool = ProcessPoolExecutor(1, CONTEXT, _begin, (share, self.folder))
            worker = pool, share, (pid := pool.submit(os.getpid).result())
            self._pids.append(pid)
        try:
            if self.stopped_by:
                raise BrokenExecutor
            future = pool.submit(_attempt, function, log)
            while wait([future], 0.2).not_done:
                advance(share.value)
            if not isinstance(future.exception(), BrokenExecutor):
                self._idle.append(worker)
            return future.result()
        except BrokenExecutor:
            _end_group(pid)
            self._pids.remove(pid)
            crash = "its process crashed, or was killed for want of memory"
            raise DtreeError("the run was stopped" if self.stopped_by else crash) from None

    def stop(self, signal_number: int, frame: FrameType | None) -> None:
        """A handler for Ctrl-C and SIGTERM, where Snakemake would wait for the running jobs."""
        callers = (each.f_globals.get("__package__") for each, _ in traceback.walk_stack(frame))
        if "asyncio" in callers:
            # An event loop that is interrupted may never close, so the signal comes again shortly.
            Timer(0.01, os.kill, (os.getpid(), signal_number)).start()
            return
        self.stopped_by = signal_number
        for pid in list(self._pids):
            _end_group(pid)
        raise KeyboardInterrupt


@cache
def start_server() -> None:
    """Have the libraries load in the background, in the process that workers are forked from."""
    sys.path.insert(0, str(HOME))
    if CONTEXT.get_start_method() == "forkserver":
        before = os.environ.copy()
        # It would import from the working folder, and report what killed workers left to clean up.
        os.environ.update(PYTHONPATH=os.pathsep.join(sys.path), PYTHONSAFEPATH="1")
        os.environ.update(PYTHONWARNINGS="ignore:resource_tracker")
        forkserver.set_forkserver_preload(["dtree.study.preload"])
        forkserver.ensure_running()
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def progress(share: float) -> None:
    """For a job to tell how much of it is done."""
    _share_done.value = share


def _begin(share: c_double, folder: Path) -> None:
    global _share_done
    _share_done = share
    os.chdir(folder)
    os.setpgrp()
    # Or it would wait at its end for the processes that an estimator keeps.
    Finalize(None, _end_group, (os.getpid(),), exitpriority=0)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    _end_group(os.getpid())


def _end_group(pid: int) -> None:
    """A worker, and any processes that an estimator has started in it."""
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGTERM)


def _attempt(function: Callable[[], Output], log: Path | None) -> Output:
    progress(0.0)
    try:
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
            return function()
    except (Exception, SystemExit) as error:
        traceback.print_exc(file=printed)
        text = str(error) if isinstance(error, DtreeError) else f"{type(error).__name__}: {error}"
        raise DtreeError(" ".join(text.split())[:500]) from None
    finally:
        if log and printed.tell():
            with suppress(OSError):
                log.parent.mkdir(parents=True, exist_ok=True)
                log.write_text(printed.getvalue(), "utf-8", "backslashreplace")
