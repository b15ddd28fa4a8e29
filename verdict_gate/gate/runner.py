"""Taking one control from the manifest to its outcome."""

import os
from collections.abc import Callable, Sequence
from threading import Event

from verdict_gate.core.outcome import Outcome, Trial, combine, judge
from verdict_gate.core.spec import Control, Probe, Workspace
from verdict_gate.core.text import quote
from verdict_gate.gate.observe import Observer, Site
from verdict_gate.gate.record import Finished


class Runner:
    """Safe to call from several jobs at once. Plants and probes load their code only when the run has some."""

    def __init__(self, controls: Sequence[Control], workspace: Workspace, scratch: str, stop: Event) -> None:
        self._home = Site(os.getcwd(), dict(os.environ))
        self._observer = Observer(scratch, stop)
        if any(control.plant and not control.skip for control in controls):
            from verdict_gate.gate.planted import Planter

            self.planter = Planter(self._home, workspace, self._observer, scratch, stop)
        if any(control.probe for control in controls):
            from verdict_gate.gate.probes import Prober

            self._prober = Prober(self._home, self._observer, scratch)

    def run(self, control: Control) -> Finished:
        if control.skip:
            return Finished(control, Outcome.SKIPPED, f"skipped: {quote(control.skip)}")
        if control.probe:
            return self._probe(control, control.probe)
        if control.plant:
            return self._plant(control)
        return _repeated(control, lambda: judge(control, self._observer.observe(control, self._home)))

    def _probe(self, control: Control, probe: Probe) -> Finished:
        from verdict_gate.gate.probes import with_arguments

        argument = self._prober.argument(control, probe)
        if not isinstance(argument, str):
            return Finished(with_arguments(control, *probe.help), argument.outcome, argument.reason, argument.help)
        complete = with_arguments(control, argument)
        return _repeated(complete, lambda: self._prober.trial(complete, probe))

    def _plant(self, control: Control) -> Finished:
        from verdict_gate.execution.plant import NotPlanted
        from verdict_gate.gate.planted import diff

        try:
            plant = self.planter.plan(control)
            if baseline := self.planter.failed_baseline(control):
                return Finished(control, baseline.outcome, baseline.reason, baseline)
            finished = _repeated(control, lambda: self.planter.trial(control, plant.after))
        except NotPlanted as error:
            return Finished(control, Outcome.NOT_PLANTED, str(error))
        if finished.outcome is Outcome.OK:
            return finished
        planted_at = self.planter.first_change(plant) if finished.outcome is Outcome.MISSED else None
        return finished._replace(diff=diff(plant), planted_at=planted_at)


def _repeated(control: Control, attempt: Callable[[], Trial]) -> Finished:
    trial = attempt()
    for number in range(2, control.checker.repeat + 1):
        if trial.outcome is Outcome.BROKEN:
            break
        trial = combine(trial, attempt(), number)
    return Finished(control, trial.outcome, trial.reason, trial)
