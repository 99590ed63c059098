"""Run the limit callbacks on a worker thread, because configuring a controller blocks."""

from __future__ import annotations

import threading
import weakref
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import Any

from ..numeric import NEVER

CALLBACK_TIMEOUT = 3.0  # s on the wall clock, which a stepped simulation cannot hurry
RETRY_PERIOD = 1.0  # s of robot time
CALLBACK = "the function that sets or checks its limits"


class ControllerError(Exception):
    """Raised by a callback, with a message that is shown to the team as it is."""


class CallbackSlot:
    """One callback and its latest arguments, so that a slow callback builds no queue."""

    def __init__(self, callback: Callable[..., object]) -> None:
        self.callback = callback
        self.arguments: tuple[Any, ...] | None = None  # written by the loop, as is `post_time`
        self.post_time = NEVER
        self.start_time: float | None = None  # written by the worker, as is `error`
        self.error: str | None = None

    def get_error(self) -> str | None:
        start_time = self.start_time
        is_stuck = start_time is not None and monotonic() - start_time > CALLBACK_TIMEOUT
        return f"{CALLBACK} has not returned" if is_stuck else self.error


class CallbackDispatcher:
    """One thread runs all of its callbacks, so they may share a configuration object."""

    def __init__(self) -> None:
        self._queue = _WorkQueue()
        self.posted: list[tuple[CallbackSlot, bool]] = []  # until `flush`, with whether each is urgent
        weakref.finalize(self, self._queue.stop_worker).atexit = False

    def post_call(self, slot: CallbackSlot, arguments: tuple[Any, ...], time: float, is_urgent: bool) -> None:
        slot.arguments, slot.post_time = arguments, time
        self.posted.append((slot, is_urgent))

    def flush(self) -> None:
        """Wake the worker. Do this last in a loop, which would otherwise wait for the interpreter lock."""
        posted, self.posted = self.posted, []
        if posted:
            self._queue.put_slots(posted)

    def wait_until_idle(self, timeout: float) -> bool:
        queue = self._queue
        if not queue.slots and queue.running_slot is None:
            return True
        with queue.condition:
            return queue.condition.wait_for(lambda: not queue.slots and queue.running_slot is None, timeout)

    def replace_stuck_worker(self) -> None:
        """A callback that never returns keeps its thread, and the other loads get a new one."""
        queue = self._queue
        slot = queue.running_slot
        if slot is not None and monotonic() - (slot.start_time or monotonic()) > CALLBACK_TIMEOUT:
            with queue.condition:
                queue.start_worker()


class _WorkQueue:
    """The thread refers to this object alone, and to no callback while idle, so robots can be collected."""

    def __init__(self) -> None:
        self.condition = threading.Condition()
        self.slots: deque[CallbackSlot] = deque()
        self.running_slot: CallbackSlot | None = None
        self._worker: threading.Thread | None = None  # any other worker exits when it next looks

    def put_slots(self, posted: list[tuple[CallbackSlot, bool]]) -> None:
        with self.condition:
            for slot, is_urgent in posted:
                if slot not in self.slots:
                    (self.slots.appendleft if is_urgent else self.slots.append)(slot)
            if self._worker is None:
                self.start_worker()
            self.condition.notify_all()

    def start_worker(self) -> None:
        self.running_slot = None
        self._worker = threading.Thread(target=self._run_worker, name="brownout limits", daemon=True)
        self._worker.start()

    def stop_worker(self) -> None:
        with self.condition:
            self._worker = None
            self.condition.notify_all()

    def _run_worker(self) -> None:
        while self._run_next_slot():
            pass

    def _run_next_slot(self) -> bool:
        worker = threading.current_thread()
        with self.condition:
            if self._worker is worker:
                self.running_slot = None
                self.condition.notify_all()
            self.condition.wait_for(lambda: self.slots or self._worker is not worker)
            if self._worker is not worker:
                return False
            slot = self.slots.popleft()
            if slot.start_time is not None:  # still running on a worker that was replaced
                slot.error = f"{CALLBACK} has not returned"
                return True
            self.running_slot, slot.start_time = slot, monotonic()
        arguments = slot.arguments
        try:
            slot.callback(*arguments or ())
            # A call that was posted while this one was stuck has been skipped, and an error has it retried.
            is_stale = self._worker is not worker and arguments != slot.arguments
            slot.error = f"{CALLBACK} returned late" if is_stale else None
        except BaseException as error:  # a team's code: it is reported, and retried
            slot.error = str(error) if isinstance(error, ControllerError) else f"{CALLBACK} raised {error!r}"
        slot.start_time = None
        return True
