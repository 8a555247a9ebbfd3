import multiprocessing
import threading

import pytest

from dtree.threads import ThreadPool


def threads_of_two_jobs():
    both = threading.Barrier(2, timeout=30)

    def meet(_):
        both.wait()
        return threading.current_thread()

    return set(ThreadPool(2).map(meet, range(2)))


def test_threads_serve_one_job_after_another():
    assert threads_of_two_jobs() == threads_of_two_jobs()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_starts_threads_of_its_own():
    threads_of_two_jobs()
    child = multiprocessing.get_context("fork").Process(target=threads_of_two_jobs, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_first_error_is_raised_and_no_work_outlasts_it():
    started, ended = [], []

    def work(item):
        started.append(item)
        try:
            if item in (3, 4):
                raise ValueError(item)
            threading.Event().wait(0.01)
        finally:
            ended.append(item)

    with pytest.raises(ValueError, match="3"):
        ThreadPool(2).map(work, range(1000))
    assert sorted(started) == sorted(ended) and len(started) < 1000
