"""Processes that do the jobs, so that Python's work uses every core and a crash costs one job.

One server imports the libraries while Snakemake starts, and forks a worker whenever all are busy.
Each of Snakemake's threads hands its job to a worker and waits.
"""

import atexit
import gc
import io
import json
import os
import signal
import socket
import subprocess
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from typing import NoReturn

from dtree.learn.compiled import is_compiled
from dtree.study import HOME, collect_garbage_rarely
from dtree.study.attempt import Failure, Script, attempt, load_learner
from dtree.study.jobs import Job, list_jobs
from dtree.study.plan import Plan
from dtree.study.results import Results
from dtree.study.work import Work

# The libraries that jobs use are safe to fork on Linux alone.
CAN_FORK = sys.platform == "linux"
PRELOADED = ("dtree.data.prepare", "dtree.report.dataset", "dtree.report.drawing", "pygraphviz")
CRASH = Failure("its process crashed, or was killed for want of memory")
_SERVER = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from dtree.study.workers import serve; serve(*sys.argv[2:])"
)


class Workers:
    def __init__(self, results: Results, start: Path) -> None:
        """The results folder must hold the plan. Jobs run in the folder `start`."""
        paths = [str(HOME), *sys.path]
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._control, theirs = socket.socketpair()
        with theirs:
            arguments = [json.dumps(paths), str(results.folder.absolute()), str(theirs.fileno())]
            self._server = subprocess.Popen(
                # When workers end, joblib's trackers clean up after them, and need not say so.
                [sys.executable, "-P", "-W", "ignore:resource_tracker", "-c", _SERVER, *arguments],
                cwd=start,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
        atexit.register(self.stop)

    def attempt(
        self, work: Work, script: Script, warn: Callable[[str, str], None]
    ) -> Failure | None:
        listeners: dict[str, Callable[..., None]] = {
            "progress": work.progress,
            "say": work.say,
            "warn": warn,
        }
        try:
            worker = self._free_worker()
            worker.send((work.job.stage, work.job.name, script, work.threads))
            while (message := worker.recv())[0] in listeners:
                listeners[message[0]](*message[1:])
        except (EOFError, ConnectionError):
            return CRASH
        self._idle.put(worker)
        failure: Failure | None = message[1]
        return failure

    def stop(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._server.pid, signal.SIGTERM)

    def _free_worker(self) -> Connection:
        with suppress(Empty):
            # An idle worker has nothing to say, unless it has been killed.
            while (worker := self._idle.get_nowait()).poll():
                worker.close()
            return worker
        ours, theirs = Pipe()
        with theirs:
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return ours


def serve(folder: str, descriptor: str) -> None:
    """Fork a worker for each connection. When the run ends, in whatever way, end them all."""
    collect_garbage_rarely()
    control, results = socket.socket(fileno=int(descriptor)), Results(Path(folder))
    plan = results.plan()
    jobs = {(job.stage, job.name): job for job in list_jobs(plan)}
    # A job that needs what fails here will say so itself.
    with suppress(Exception):
        for module in PRELOADED:
            import_module(module)
        if is_compiled():
            load_learner()
    # The collector would otherwise copy every page that the workers share.
    gc.freeze()
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with Connection(descriptors[0]) as connection:
            if not os.fork():
                control.close()
                _work(connection, plan, results, jobs)
    os.killpg(0, signal.SIGTERM)


def _work(
    connection: Connection, plan: Plan, results: Results, jobs: Mapping[tuple[str, str], Job]
) -> NoReturn:
    lock = Lock()

    def tell(*message: object) -> None:
        if not connection.closed:
            with lock:
                connection.send(message)

    # An estimator's own processes would keep the connection open after this one has crashed.
    os.register_at_fork(after_in_child=connection.close)
    warnings.showwarning = lambda text, kind, *_, **__: tell("warn", kind.__name__, str(text))
    progress, say = partial(tell, "progress"), partial(tell, "say")
    with suppress(EOFError, ConnectionError):
        while True:
            stage, name, script, threads = connection.recv()
            work = Work(plan, results, jobs[stage, name], threads, progress, say)
            with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
                failure = attempt(work, script)
            if text := printed.getvalue():
                results.log(work.job, text)
            tell("done", failure)
    os._exit(0)
