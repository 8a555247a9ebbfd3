"""Estimators that misbehave. They leave their marks in the folder that the run was started in."""

import os
import signal
import time
import warnings
from pathlib import Path

from sklearn.dummy import DummyClassifier


class Waiting(DummyClassifier):
    def fit(self, X, y):
        # Not in the timed fit that comes before all jobs.
        if Path("results/datasets/fish/prepared.npz").exists():
            Path(f"pid-{os.getpid()}").touch()
            while Path("hold").exists():
                time.sleep(0.05)
        return super().fit(X, y)


class Sleeping(DummyClassifier):
    def fit(self, X, y):
        time.sleep(1)
        return super().fit(X, y)


class Crashing(DummyClassifier):
    def fit(self, X, y):
        if not os.fork():
            time.sleep(600)
        os.kill(os.getpid(), signal.SIGKILL)


class Noting(DummyClassifier):
    def fit(self, X, y):
        Path(f"pid-{os.getpid()}").touch()
        print("fitting")
        warnings.warn(f"saw {len(y)} rows", FutureWarning, stacklevel=1)
        return super().fit(X, y)
