"""Running controls on several jobs, and stopping them."""

import threading
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NamedTuple, Protocol

from verdict_gate.core.outcome import Outcome
from verdict_gate.core.result import Result
from verdict_gate.core.spec import Control
from verdict_gate.execution.launch import Cancelled
from verdict_gate.gate.record import Finished, Recorder

# After a cancellation the runner kills us within seconds, and the results must be out by then.
_PATIENCE_SECONDS = 3.0
_TICK_SECONDS = 0.25


class Progress(Protocol):
    """Called by one job at a time."""

    def finished(self, result: Result, output: str) -> None: ...
    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None: ...


class Completed(NamedTuple):
    results: tuple[Result, ...]  # one for each control, in the manifest's order
    error: Exception | None = None


def not_run(control: Control) -> Result:
    return Result(control.id, control.expect, Outcome.NOT_RUN, "the run was stopped before it finished: run it again")


def run_all(
    controls: Sequence[Control],
    run: Callable[[Control], Finished],
    recorder: Recorder,
    jobs: int,
    progress: Progress,
    stop: threading.Event,
) -> Completed:
    """An exception stops every job, but loses no result that was finished."""
    results: dict[int, Result] = {}
    running: dict[int, str] = {}
    errors: list[Exception] = []
    queue, lock, started = enumerate(controls), threading.Lock(), monotonic()

    def work() -> None:
        while not stop.is_set():
            with lock:
                index, control = next(queue, (0, None))
                if control is None:
                    return
                running[index] = control.id
            began = monotonic()
            finished = run(control)
            result = recorder.result(finished, monotonic() - began)
            with lock:
                results[index] = result
                del running[index]
                progress.finished(result, recorder.output(finished))

    def guarded(task: Callable[[], None]) -> None:
        try:
            task()
        except Cancelled:
            pass
        except Exception as error:
            errors.append(error)
            stop.set()

    def start() -> None:
        for _ in range(min(jobs, len(controls))):
            worker = threading.Thread(target=guarded, args=(work,), daemon=True)
            worker.start()
            workers.append(worker)

    def show_progress() -> None:
        with lock:
            progress.waiting(len(results), len(controls), list(running.values()), monotonic() - started)

    workers: list[threading.Thread] = []
    guarded(start)
    for worker in workers:
        while not stop.is_set() and worker.is_alive():
            worker.join(_TICK_SECONDS)
            guarded(show_progress)
    deadline = monotonic() + _PATIENCE_SECONDS
    for worker in workers:
        worker.join(max(0, deadline - monotonic()))
    ordered = tuple(results.get(index) or not_run(control) for index, control in enumerate(controls))
    return Completed(ordered, errors[0] if errors else None)
