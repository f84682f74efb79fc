"""Keeps a worker process for a device, and outlives its crashes and hangs."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping
from typing import IO, Any

from grilly._cli._doctor.facts import describe_status

WORKER = "grilly._cli._doctor.report.worker"
_MOST_MESSAGES = 8
# A process that is stuck in a driver may outlast being killed.
_PARTING_SECONDS = 5
_LAST_WORDS_SECONDS = 1


class NoAnswer(Exception):
    """The worker has been ended. The text says how, and has its last messages."""

    def __init__(self, text: str, is_late: bool) -> None:
        super().__init__(text)
        self.is_late = is_late


class Worker:
    def __init__(self, label: str, variables: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", WORKER, label],
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._messages: deque[bytes] = deque(maxlen=_MOST_MESSAGES)
        self._listener = self._read(self._process.stderr, self._messages.append)
        self._read(self._process.stdout, self._answers.put)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """The pipes do not tell of the end, since a process that a driver starts inherits them."""
        self._process.wait()
        self._answers.put(b"")

    @staticmethod
    def _read(stream: IO[bytes] | None, take: Any) -> threading.Thread:
        def read() -> None:
            assert stream is not None
            with stream:
                for line in stream:
                    take(line)

        thread = threading.Thread(target=read, daemon=True)
        thread.start()
        return thread

    def ask(self, job: str | None, seconds: float) -> Any:
        """The answer to a job, or without one the worker's greeting."""
        assert self._process.stdin is not None
        if job is not None:
            self._messages.clear()
            with contextlib.suppress(OSError):  # if it has died, the answer says how
                self._process.stdin.write(f"{job}\n".encode())
                self._process.stdin.flush()
        try:
            # What a library prints while Python starts is no answer.
            while line := self._answers.get(timeout=max(seconds, 0)):
                if line.startswith((b'{"device"', b'["')):
                    return json.loads(line)
            how = describe_status(self._process.wait())
        except queue.Empty:
            how = ""
        self.end()
        lines = [line.decode(errors="replace").strip() for line in self._messages.copy()]
        first = f"it {how}" if how else f"it gave no answer in {seconds:.0f} s"
        raise NoAnswer("\n".join([first, *filter(None, lines)]), is_late=not how)

    def end(self) -> None:
        assert self._process.stdin is not None
        self._process.kill()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_PARTING_SECONDS)
            self._listener.join(_LAST_WORDS_SECONDS)
