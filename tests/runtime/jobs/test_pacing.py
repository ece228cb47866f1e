from contextlib import ExitStack

from voxscreen.runtime.jobs.pacing import Pacer


def test_a_quiet_worker_looks_at_once_and_only_when_signalled():
    looks = []
    pacer = Pacer(16, lambda: looks.append(1))
    for signals in range(1, 20):
        pacer.signal()
        with pacer.job():
            assert not pacer.crowded
        assert len(looks) == signals


def test_a_crowded_worker_looks_once_when_it_has_nearly_run_out():
    looks, jobs = [], [ExitStack() for _ in range(16)]
    pacer = Pacer(16, lambda: looks.append(len(jobs)))
    for job in jobs:
        job.enter_context(pacer.job())
    assert pacer.crowded
    pacer.signal()
    while jobs:
        jobs.pop().close()
    assert looks == [4]


def test_only_the_last_jobs_of_a_crowd_wake_the_next_worker():
    pacer, jobs = Pacer(16, lambda: None), [ExitStack() for _ in range(16)]
    tests, waits = [job.enter_context(pacer.job()) for job in jobs], []
    for job, can_wait in zip(jobs, tests, strict=True):
        waits.append(can_wait())
        job.close()
    assert waits[8:] == [True] * 6 + [False] * 2


def test_a_batch_of_jobs_too_quick_to_overlap_still_leads_to_another_look():
    looks = []
    pacer = Pacer(16, lambda: looks.append(1))
    for _ in range(16):
        with pacer.job():
            pass
    assert looks
