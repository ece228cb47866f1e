import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from voxscreen.runtime.sandbox import HelperLost, HelperStalled, Sandbox
from voxscreen.runtime.settings import Settings

WORK = """
import time
until = time.process_time() + {}
while time.process_time() < until:
    pass
"""


@pytest.fixture
def sandbox():
    sandbox = Sandbox("os:getpid", Settings(helpers=1, helper_timeout_s=0.6))
    with sandbox.running():
        yield sandbox


def test_a_busy_machine_refuses_no_file(sandbox):
    helper, started = sandbox.call("os:getpid"), time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(sandbox.call, "builtins:exec", WORK.format(0.4))
        while not working.done():
            os.kill(helper, signal.SIGSTOP)
            time.sleep(0.2)
            os.kill(helper, signal.SIGCONT)
            time.sleep(0.05)
    assert working.result() is None
    assert time.monotonic() - started > 1.2 and sandbox.call("os:getpid") == helper


def test_bulky_work_keeps_to_one_helper_and_leaves_the_other_free():
    sandbox = Sandbox("os:getpid", Settings(helpers=2))
    with sandbox.running(), ThreadPoolExecutor(4) as threads:
        slow = "__import__('time').sleep(0.05) or __import__('os').getpid()"
        bulky = [threads.submit(sandbox.call, "builtins:eval", slow, bulky=True) for _ in range(4)]
        light = sandbox.call("os:getpid")
        (busy,) = {call.result() for call in bulky}
    assert light != busy


def test_a_file_that_takes_too_much_work_is_to_blame(sandbox):
    with pytest.raises(HelperLost, match="processor time") as lost:
        sandbox.call("builtins:exec", WORK.format(60))
    assert not isinstance(lost.value, HelperStalled)


@pytest.mark.parametrize("mishap", [("time:sleep", 60), ("signal:raise_signal", signal.SIGKILL)])
def test_a_helper_that_stands_still_or_is_killed_does_not_blame_the_file(sandbox, mishap):
    with pytest.raises(HelperStalled):
        sandbox.call(*mishap)
