"""The jobs that only sum up the others, for branch protection to name, and what they make of a failure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.audit.checks import StepsByJob
from verdict_gate.core import limits
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import quote
from verdict_gate.workflow.conditions import Run, is_unconditional
from verdict_gate.workflow.model import Job, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.triggers import Start

_ALLS_GREEN = "re-actors/alls-green"
_READS_THE_RESULTS = r"(?i)needs\S*\.result|\(needs\)|\bfailure\(\)"


class LostFailure(NamedTuple):
    is_waited_for: bool  # Whether a summing job needs the one that fails, and passes all the same.
    problem: Problem


class SummingJobs:
    def __init__(self, by_job: StepsByJob, repository: Repository) -> None:
        self._repository = repository
        self._by_file = {
            workflow.file: [
                job
                for job in workflow.jobs.values()
                if not any(step.is_check for step in by_job[workflow.file, job.id]) and _sums_up(job, workflow)
            ]
            for workflow in repository.workflows
        }
        self._answers: dict[tuple[str, str, int], LostFailure | None] = {}

    def lose(self, workflow: Workflow, job: Job, depth: int = 0) -> LostFailure | None:
        """Say how a failure of the job is lost, in its own workflow or in each that calls it."""
        if (key := (workflow.file, job.id, depth)) not in self._answers:
            callers = self._repository.callers_of(workflow) if depth < limits.CALLED_WORKFLOWS else []
            above = [self.lose(*caller, depth + 1) for caller in callers]
            # A job that calls the workflow fails with any job of it, whatever sums them up there.
            self._answers[key] = (above[0] if all(above) else None) if above else self._lose_here(workflow, job)
        return self._answers[key]

    def _lose_here(self, workflow: Workflow, job: Job) -> LostFailure | None:
        earlier = [job, *workflow.needed_by(job)]
        summing = [other for other in self._by_file[workflow.file] if all(other is not one for one in earlier)]
        waiting = [other for other in summing if _waits_for(other, job, workflow)]
        if waiting:
            return self._why_they_pass(waiting, job, workflow)
        if not summing or not all(map(is_unconditional, earlier)):
            return None
        message = f"The job {quote(summing[-1].id)} sums up the others, but a failure of {quote(job.id)} misses it."
        advice = "If only that one is required, this check blocks nothing. Look at its `needs`."
        return LostFailure(False, Problem(f"{message} {advice}", workflow.place(summing[-1].line)))

    def _why_they_pass(self, summing: Sequence[Job], failed: Job, workflow: Workflow) -> LostFailure | None:
        run, first = Run(workflow, Start(""), self._repository, failed.id), summing[0]
        if any(run.job_fails(job) is not False for job in summing):
            return None
        advice = "fail unless each of `needs.*.result` is `success`."
        message = f"The job {quote(first.id)} can't fail when {quote(failed.id)} does. Make it {advice}"
        if run.job_runs(first) is False:
            skipped = f"The job {quote(first.id)} is skipped when a job that it needs fails"
            message = (
                f"{skipped}, and a skipped job satisfies a required check. Give it `if: always()`, and make it {advice}"
            )
        return LostFailure(True, Problem(message, workflow.place(first.line)))


def _waits_for(summing: Job, job: Job, workflow: Workflow) -> bool:
    excused = {
        name for step in summing.steps for name in re.findall(r"[\w-]+", step.inputs.get("allowed-failures", ""))
    }
    return job.id not in excused and any(needed is job for needed in workflow.needed_by(summing))


def _sums_up(job: Job, workflow: Workflow) -> bool:
    """Whether the job does no work of its own, and only passes or fails with those that it needs."""
    if not job.needs or not job.steps:
        return False
    if any(step.action == _ALLS_GREEN for step in job.steps):
        return True
    if any(step.uses or re.search(r"\b(?:curl|gh)\b|\.outputs\.", step.run) for step in job.steps):
        return False
    if any(re.search(r"\bfailure\(\)", condition.text) for condition in job.conditions):
        return any("exit 1" in step.run for step in job.steps)  # Any other such job only tells someone.
    if _does_nothing(job) and any("GITHUB_STEP_SUMMARY" in step.run for step in job.steps):
        return False
    # Such a job may also only hold the slow jobs back until the quick ones have passed.
    holds_back = any(job.id.lower() in other.needs and is_unconditional(other) for other in workflow.jobs.values())
    return _reads_the_results(job) or (_does_nothing(job) and is_unconditional(job) and not holds_back)


def _does_nothing(job: Job) -> bool:
    lines = (line.strip() for step in job.steps for line in step.run.split("\n"))
    return all(re.fullmatch(r"|true|:|exit 0|echo\b[^;&|]*|#.*", line) for line in lines)


def _reads_the_results(job: Job) -> bool:
    texts = [*job.env.values(), *(condition.text for condition in job.conditions)]
    texts += [text for step in job.steps for text in step.texts]
    return any(re.search(_READS_THE_RESULTS, text) for text in texts)
