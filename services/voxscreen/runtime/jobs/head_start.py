"""Beginning a short job the moment it is signalled. Taking it from the queue would last as long as the job.

The job stays queued, and runs as any other unless this has finished it. So a crash or an error here loses
nothing. Every idle replica begins it, which only a job that is cheap and safe to race can afford.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

# Another replica may take a job from the queue, and this one is then never asked about it.
_REMEMBERED = 200


class HeadStart:
    def __init__(self, run: Callable[[str], None], on_error: Callable[[], None]) -> None:
        self._run, self._on_error = run, on_error
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="head-start")
        self._begun: dict[str, Future[bool]] = {}
        self._noting = threading.Lock()

    def begin(self, job_id: str) -> bool:
        """False if another is under way. A crowd belongs in the queue, which shares it out."""
        with self._noting:
            if self._begun and not next(reversed(self._begun.values())).done():
                return False
            self._begun[job_id] = self._thread.submit(self._attempt, job_id)
            if len(self._begun) > _REMEMBERED:
                del self._begun[next(iter(self._begun))]
            return True

    def has_finished(self, job_id: str) -> bool:
        """Waits, if it is under way."""
        begun = self._begun.get(job_id)
        return begun is not None and begun.result()

    def _attempt(self, job_id: str) -> bool:
        try:
            self._run(job_id)
        except Exception:
            # The queue's own run will meet the same error, and wait it out or report it.
            self._on_error()
            return False
        return True
