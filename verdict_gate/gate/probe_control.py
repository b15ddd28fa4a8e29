"""A probe: a control whose command is completed from the program's own help, and which expects a refusal."""

from verdict_gate.core.crash import crash_code_meaning
from verdict_gate.core.help_text import lists_subcommands, looks_like_help, value_flag
from verdict_gate.core.judge import judge
from verdict_gate.core.observation import Observation
from verdict_gate.core.outcome import RULE, Outcome
from verdict_gate.core.reasons import how_output_ends, why_no_exit
from verdict_gate.core.result import Part, Result
from verdict_gate.core.spec import Checker, Control, Probe, ProbeKind
from verdict_gate.core.text import quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict
from verdict_gate.gate.attempt import Reader, attempt_together
from verdict_gate.gate.probe_site import isolated
from verdict_gate.gate.recorder import Recorder
from verdict_gate.gate.shared_work import SharedWork
from verdict_gate.process.context import Context

_UNKNOWN_SUBCOMMAND = "axcheck-unknown-subcommand"
_UNKNOWN_FLAG = "--axcheck-unknown-flag"
_WHY_SKIPPED = {
    ProbeKind.UNKNOWN_SUBCOMMAND: "The help lists no subcommands.",
    ProbeKind.MISSING_VALUE: "The help shows no flag that needs a value. To probe one, name it in `flags`.",
}


def preview(probe: Probe) -> tuple[str, str]:
    """For a dry run, return the probe's argument and the condition under which it would run."""
    if probe.kind is ProbeKind.UNKNOWN_SUBCOMMAND:
        return _UNKNOWN_SUBCOMMAND, "if the help lists subcommands"
    if probe.kind is ProbeKind.MISSING_VALUE and not probe.flag:
        return "FLAG", "if the help shows a FLAG that needs a value"
    return probe.flag or _UNKNOWN_FLAG, "if the help can be read"


class ProbeControls:
    """Runs the probes of one gate run, and reads each program's help once. Several workers may use it at once."""

    def __init__(self, context: Context, recorder: Recorder) -> None:
        self._context = context
        self._recorder = recorder
        self._helps = SharedWork[Attempt]()

    def run(self, control: Control, probe: Probe) -> Result:
        asking = control.with_arguments(*probe.help)
        answer = self._helps.get(asking.checker.command, lambda: self._attempt(asking.checker))
        if failure := _why_no_help(answer.observation):
            reason = f"No probe ran, because {quote(' '.join(probe.help))} gave no help. {failure}"
            crashed = answer._replace(verdict=Verdict.CRASHED)
            return self._recorder.result(asking, Part("help", Outcome.BROKEN, reason), crashed)
        argument = _choose_argument(probe, answer.observation.output)
        if not argument:
            return self._recorder.result(asking, Part("help", Outcome.SKIPPED, _WHY_SKIPPED[probe.kind]))
        probing = control.with_arguments(argument)
        attempt = self._attempt(probing.checker)
        return self._recorder.result(probing, _judge_probe(probing, probe, argument, attempt), attempt)

    def _attempt(self, checker: Checker) -> Attempt:
        with isolated(checker.command, self._context) as (moved_command, site):
            return attempt_together(moved_command, [Reader(checker, is_refusal=True)], site, self._context)[0]


def _choose_argument(probe: Probe, help_text: str) -> str:
    """Choose the wrong argument to give. The result is empty if the probe does not apply to this program."""
    if probe.kind is ProbeKind.UNKNOWN_FLAG:
        return _UNKNOWN_FLAG
    if probe.kind is ProbeKind.UNKNOWN_SUBCOMMAND:
        return _UNKNOWN_SUBCOMMAND if lists_subcommands(help_text) else ""
    return probe.flag or value_flag(help_text)


def _judge_probe(control: Control, probe: Probe, argument: str, attempt: Attempt) -> Part:
    part = judge(control, attempt, "probe")
    given = f"The probe added {quote(argument)}."
    if part.outcome is Outcome.FALSE_SUCCESS and probe.waived:
        reason = f"{given} The command exited 0, but rule {RULE} is disabled."
        return part._replace(outcome=Outcome.SKIPPED, reason=reason)
    if part.outcome is Outcome.OK and argument.lstrip("-") not in attempt.observation.output:
        return part._replace(reason=sentences(given, part.reason, "Its message does not name that argument."))
    return part._replace(reason=sentences(given, part.reason))


def _why_no_help(observation: Observation) -> str:
    """Say why the output is no help text, if so. A program that can't show its help would refuse every probe too."""
    code, advice = observation.ending.code, "Correct the command, or the arguments that ask for help."
    if code is None or code < 0:
        return why_no_exit(observation)
    if observation.crash:
        return f"The command crashed with {quote(observation.crash)}. Fix that failure first."
    if not observation.output.strip():
        return f"The command exited {code} and printed nothing. {advice}"
    if code != 0 and (crash_code_meaning(code) or not looks_like_help(observation.output)):
        return sentences(f"The command exited {code}.", how_output_ends(observation), advice)
    return ""
