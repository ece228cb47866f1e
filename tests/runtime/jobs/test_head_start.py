import threading

from voxscreen.runtime.jobs.head_start import HeadStart


def test_one_job_at_a_time_begins_early_and_the_queues_run_waits_for_it():
    released, ran = threading.Event(), []
    early = HeadStart(lambda job_id: (released.wait(10), ran.append(job_id)), lambda: ran.append("error"))
    assert early.begin("first") and not early.begin("second")
    threading.Timer(0.05, released.set).start()
    assert early.has_finished("first") and not early.has_finished("second")
    assert early.begin("third") and early.has_finished("third")
    assert ran == ["first", "third"]


def test_a_job_that_fails_early_is_left_to_the_queue_which_is_woken():
    woken = []
    early = HeadStart(lambda job_id: 1 / 0, lambda: woken.append(1))
    assert early.begin("job") and not early.has_finished("job")
    assert woken == [1]
