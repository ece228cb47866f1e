"""Long-lived helper processes with limits on time and memory, so that no file can take a service down."""

import multiprocessing
import os
import resource
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxscreen.errors import Unavailable, VoxscreenError

if TYPE_CHECKING:
    from voxscreen.runtime.settings import Settings

_START_TIMEOUT_S = 300
_LOOK_EVERY_S = 0.5
_LONGEST_FILE_S = 900
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class HelperLost(VoxscreenError):
    """The helper crashed, or ran past its limits, while it had the file."""


class HelperStalled(HelperLost):
    """The helper was killed or stood still, for which the machine is more likely to blame than the file."""


def _call(target: str, *arguments: object) -> Any:
    module, _, function = target.partition(":")
    return getattr(import_module(module), function)(*arguments)


def _serve(pipe: Connection, warm_up: str, memory_bytes: int, timeout_s: float) -> None:
    # A stop sent to the whole process group is for the service, which lets work in hand finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.environ.update(_ONE_THREAD)
    _call(warm_up)
    if (usage := Path("/proc/self/statm")).exists():
        limit = int(usage.read_text().split()[0]) * resource.getpagesize() + memory_bytes
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    # A core dump would leave a patient's audio on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    reply: tuple[bool, object] = (True, None)
    try:
        while True:
            pipe.send(reply)
            request = pipe.recv()
            # The limit is on processor time, so that a busy machine refuses no file. Either timer's default
            # action ends this process, even inside C code or with the service gone.
            signal.setitimer(signal.ITIMER_PROF, timeout_s)
            signal.alarm(_LONGEST_FILE_S)
            try:
                reply = (True, _call(*request))
            except VoxscreenError as error:
                reply = (False, error.with_traceback(None))
            except Exception as error:
                reply = (False, HelperLost(f"reading the file raised {type(error).__name__}"))
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.alarm(0)
            del request
    except (EOFError, OSError):
        return


class _Helper:
    def __init__(self, warm_up: str, memory_bytes: int, timeout_s: float) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self.process = spawn.Process(target=_serve, args=(theirs, warm_up, memory_bytes, timeout_s))
        self.process.start()
        theirs.close()
        self._timeout_s = timeout_s
        self._warm = False

    def wait_until_warm(self) -> None:
        if not self._warm:
            try:
                self._receive(_START_TIMEOUT_S)
            except HelperLost:
                # No file is to blame for this, so none may be refused or failed for it.
                raise Unavailable("a helper process could not start") from None
            self._warm = True

    def ask(self, request: tuple[object, ...]) -> tuple[bool, Any]:
        self.wait_until_warm()
        try:
            self._pipe.send(request)
        except OSError:
            raise HelperStalled("the helper process died before it had the file") from None
        return self._receive(self._timeout_s)

    def _receive(self, timeout_s: float) -> tuple[bool, Any]:
        still_s, used = 0.0, None
        try:
            while not self._pipe.poll(_LOOK_EVERY_S):
                before, used = used, self._processor_ticks()
                still_s = still_s + _LOOK_EVERY_S if used == before else 0
                if still_s >= timeout_s:
                    raise HelperStalled(f"reading the file stood still for over {timeout_s:g} s")
            reply: tuple[bool, Any] = self._pipe.recv()
        except (EOFError, OSError):
            self.process.join(5)
            if self.process.exitcode == -signal.SIGPROF:
                raise HelperLost(f"reading the file took over {timeout_s:g} s of processor time") from None
            if self.process.exitcode in (-signal.SIGKILL, -signal.SIGALRM):
                raise HelperStalled("the helper process was killed while it read the file") from None
            raise HelperLost("reading the file crashed the helper process") from None
        return reply

    def _processor_ticks(self) -> list[str]:
        stat = Path(f"/proc/{self.process.pid}/stat")
        return stat.read_text().rpartition(")")[2].split()[11:13] if stat.exists() else []

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


class Sandbox:
    """Functions are named as "module:function", so that the service never loads the decoder itself."""

    def __init__(self, warm_up: str, settings: "Settings") -> None:
        self._new = partial(_Helper, warm_up, settings.helper_memory_mb * 2**20, settings.helper_timeout_s)
        self._size = settings.helpers
        self._helpers: list[_Helper] = []
        self._idle: set[int] = set()
        self._freed = threading.Condition()
        self._open = False

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            self._helpers.extend(self._new() for _ in range(self._size))
            for helper in self._helpers:
                helper.wait_until_warm()
            self._idle.update(range(self._size))
            self._open = True
            yield
        finally:
            self._open = False
            for helper in self._helpers:
                helper.stop()

    def call(self, target: str, *arguments: object, bulky: bool = False) -> Any:
        """Runs the function in a free helper. Raises its VoxscreenError, or else HelperLost.

        Work that is `bulky` leaves much memory in use, so only the first helper takes it.
        """
        try:
            return self._call_once((target, *arguments), bulky)
        except HelperLost:
            # The helper may have been killed or frozen through no fault of this file.
            return self._call_once((target, *arguments), bulky)

    def _call_once(self, request: tuple[object, ...], bulky: bool) -> Any:
        with self._freed:
            self._freed.wait_for(lambda: 0 in self._idle if bulky else self._idle)
            place = 0 if bulky else max(self._idle)
            self._idle.remove(place)
        try:
            if not self._helpers[place].process.is_alive():
                self._replace(place)
            worked, result = self._helpers[place].ask(request)
        except HelperLost:
            self._replace(place)
            raise
        finally:
            with self._freed:
                self._idle.add(place)
                self._freed.notify_all()
        if not worked:
            raise result
        return result

    def _replace(self, place: int) -> None:
        if not self._open:
            raise Unavailable("the service is stopping")
        self._helpers[place].stop()
        self._helpers[place] = self._new()
