"""The end of the process: stops daemon threads, waits for the devices, and reports errors."""

import atexit

from grilly import _native
from grilly._runtime import _device, _late_errors


class _LastExitHandler:
    """Python drops its exit handlers once they have all run, and then stops the other threads.

    A thread that is stopped inside the array layer would never release its lock, and might be in
    a driver that is being unloaded. So the lock is taken first, and kept. An ordinary handler
    would be too early: one that runs after it may still wait for a thread.
    """

    def __call__(self) -> None:
        self._exiting = True
        _late_errors.check_pending_indices()

    def __del__(self) -> None:
        # multiprocessing drops the handlers of a forked child without running them.
        if hasattr(self, "_exiting"):
            _native.lock_for_good()
            _device._finish_queued_work()
            _late_errors.report_unread()


atexit.register(_LastExitHandler())
