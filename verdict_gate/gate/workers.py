"""Running controls on several workers, the work that those share, and stopping them."""

from collections.abc import Callable, Hashable, Sequence
from threading import Event, Lock, Thread
from time import monotonic
from typing import Generic, TypeVar

from verdict_gate.core.spec import Control
from verdict_gate.gate.facts import Facts
from verdict_gate.process.context import Cancelled

# After a cancellation, GitHub's runner kills the gate within seconds. The results must be written by then.
_STOP_WAIT_SECONDS = 3.0
_TICK_SECONDS = 0.25

# These are told how the run is going, by one worker at a time.
Finished = Callable[[Facts], None]
Waiting = Callable[[int, int, list[str], float], None]  # It gets the done, the total, the running ids and the seconds.

T = TypeVar("T")


def run_all(
    controls: Sequence[Control],
    run: Callable[[Control], Facts],
    workers: int,
    finished: Finished,
    waiting: Waiting,
    stop: Event,
) -> Exception | None:
    """Return the first exception, if there was one. That stops every worker."""
    done: list[str] = []
    running: list[str] = []
    errors: list[Exception] = []
    threads: list[Thread] = []
    queue, lock, began = iter(controls), Lock(), monotonic()

    def work() -> None:
        while not stop.is_set():
            with lock:
                control = next(queue, None)
                if control is None:
                    return
                running.append(control.id)
            facts = run(control)
            with lock:
                running.remove(control.id)
                done.append(control.id)
                finished(facts)

    def start_workers() -> None:
        for _ in range(min(workers, len(controls))):
            thread = Thread(target=stop_on_error, args=(work,), daemon=True)
            thread.start()
            threads.append(thread)

    def show_progress() -> None:
        with lock:
            waiting(len(done), len(controls), list(running), monotonic() - began)

    def stop_on_error(task: Callable[[], None]) -> None:
        try:
            task()
        except Cancelled:
            pass
        except Exception as error:
            errors.append(error)
            stop.set()

    stop_on_error(start_workers)
    for thread in threads:
        while not stop.is_set() and thread.is_alive():
            thread.join(_TICK_SECONDS)
            stop_on_error(show_progress)
    deadline = monotonic() + _STOP_WAIT_SECONDS
    for thread in threads:
        thread.join(max(0, deadline - monotonic()))
    return errors[0] if errors else None


class SharedWork(Generic[T]):
    """The first worker that asks for a key does the work, and the others wait for its answer."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._answers: dict[Hashable, T] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        with self._locks.setdefault(key, Lock()):
            if key not in self._answers:
                self._answers[key] = work()
            return self._answers[key]
