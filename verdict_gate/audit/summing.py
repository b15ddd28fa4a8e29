"""The jobs that only sum up the others, for branch protection to name, and what they make of a failure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.audit.checks import StepsByJob, SurveyedStep, is_named_otherwise
from verdict_gate.core import limits
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.conditions import WorkflowRun
from verdict_gate.workflow.evaluator import Truth
from verdict_gate.workflow.model import Job, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.wiring import run_before_a_merge

_ALLS_GREEN = "re-actors/alls-green"
_READS_A_RESULT = r"(?i)\bneeds\W+[\w*-]+\W+(?:result|outcome|conclusion)|\(needs\)|\bfailure\(\)"
_READS_EVERY_RESULT = r"(?i)\bneeds\.\*|\(needs\)"
_CAN_FAIL = r"\bexit +[^0\s]|\b(?:test|false|jq|grep)\b|\[ "


class LostFailure(NamedTuple):
    is_waited_for: bool  # Whether a summing job needs the one that fails, and passes all the same.
    problem: Problem
    is_certain: bool = True


class SummingJobs:
    def __init__(self, by_job: StepsByJob, repository: Repository) -> None:
        self._repository = repository
        self._by_job = by_job
        self._answers: dict[tuple[str, str, int], LostFailure | None] = {}
        self._by_file: dict[str, dict[str, bool]] = {}  # The ids of the summing jobs, and whether each surely is one.

    def lose(self, workflow: Workflow, job: Job, depth: int = 0) -> LostFailure | None:
        """Say how a failure of the job is lost, in each workflow that calls this one, or else in this one."""
        if (key := (workflow.file, job.id, depth)) not in self._answers:
            callers = self._repository.callers_of(workflow) if depth < limits.CALLED_WORKFLOWS else []
            above = [self.lose(*caller, depth + 1) for caller in callers]
            self._answers[key] = (above[0] if all(above) else None) if above else self._lose_here(workflow, job)
        return self._answers[key]

    def waiting_for(self, workflow: Workflow, job: Job) -> list[Job] | None:
        """List the summing jobs that wait for this one. The result is None if the workflow has none that could."""
        run = run_before_a_merge(workflow, self._repository)
        summing = self._later_than(job, run) if run else []
        return [other for other in summing if _waits_for(other, job, workflow)] if summing else None

    def _later_than(self, job: Job, run: WorkflowRun) -> list[Job]:
        workflow = run.workflow
        if workflow.file not in self._by_file:
            truths = {one.id: _sums_up(one, self._by_job[workflow.file, one.id], run) for one in workflow.jobs.values()}
            self._by_file[workflow.file] = {name: bool(truth) for name, truth in truths.items() if truth is not False}
        earlier = {job.id, *(needed.id for needed in workflow.needed_by(job))}
        return [workflow.jobs[name] for name in self._by_file[workflow.file] if name not in earlier]

    def _lose_here(self, workflow: Workflow, job: Job) -> LostFailure | None:
        run = run_before_a_merge(workflow, self._repository)
        if not run or run.job_runs(job) is False:
            return None
        summing = self._later_than(job, run)
        is_sure = self._by_file[workflow.file]
        if waiting := [other for other in summing if _waits_for(other, job, workflow)]:
            lost = _why_they_pass(waiting, job, WorkflowRun(workflow, run.start, self._repository, job.id))
            return lost and lost._replace(is_certain=any(is_sure[other.id] for other in waiting))
        if not summing or not run.is_sure_to_count(job):
            return None
        message = f"The job {quote(summing[-1].id)} sums up the others, but a failure of {quote(job.id)} misses it."
        advice = "If only that one is required, this check blocks nothing. Look at its `needs`."
        is_certain = any(is_sure[other.id] and not _stands_for_one_matrix(other, workflow) for other in summing)
        return LostFailure(False, Problem(f"{message} {advice}", workflow.place(summing[-1].line)), is_certain)


def _why_they_pass(summing: Sequence[Job], failed: Job, run: WorkflowRun) -> LostFailure | None:
    if any(run.job_fails(job) is not False for job in summing):
        return None
    first, advice = summing[0], "fail unless each of `needs.*.result` is `success`."
    message = f"The job {quote(first.id)} can't fail when {quote(failed.id)} does. Make it {advice}"
    if run.job_runs(first) is False:
        skipped = f"The job {quote(first.id)} is skipped when a job that it needs fails"
        message = (
            f"{skipped}, and a skipped job satisfies a required check. Give it `if: always()`, and make it {advice}"
        )
    return LostFailure(True, Problem(message, run.workflow.place(first.line)))


def _stands_for_one_matrix(summing: Job, workflow: Workflow) -> bool:
    """Such a job gives the legs one name, and the other jobs may be required by their own."""
    legs = workflow.needed_by(summing)[0].legs
    return len(summing.needs) == 1 and any(leg.values is not None for leg in legs)


def _waits_for(summing: Job, job: Job, workflow: Workflow) -> bool:
    excused = " ".join(step.inputs.get("allowed-failures", "") for step in summing.steps)
    return job.id not in re.findall(r"[\w-]+", excused) and any(one is job for one in workflow.needed_by(summing))


def _sums_up(job: Job, steps: Sequence[SurveyedStep], run: WorkflowRun) -> Truth:
    """Whether the job does no work of its own, and only passes or fails with those that it needs."""
    if not job.needs or not steps or any(step.is_check for step in steps):
        return False
    if any(step.action == _ALLS_GREEN for step in job.steps):
        return True
    scripts = "\n".join(step.run for step in job.steps)
    commands = (found.call.words for step in steps for found in step.followed.commands)
    does_work = any("sums-up" not in catalog().signs.names_for(words) for words in commands)
    if re.search(r"\b(?:curl|gh)\b|\.outputs\.", scripts) or any(
        step.uses and not step.is_a_checkout for step in job.steps
    ):
        return False
    texts = [
        *job.env.values(),
        *(one.text for one in job.conditions),
        *(text for step in job.steps for text in step.texts),
    ]
    if does_work:  # A program that is given every result may sum them up, or only pass them on.
        return None if any(re.search(_READS_EVERY_RESULT, text) for text in texts) else False
    if re.search(_CAN_FAIL, scripts):
        return any(re.search(_READS_A_RESULT, text) for text in texts)
    # A job that can't fail may as well only tell someone, or hold the slow jobs back until the quick ones have passed.
    asks_for_a_failure = any("failure()" in condition.text for condition in job.conditions)
    only_tells = asks_for_a_failure or "GITHUB_STEP_SUMMARY" in scripts or is_named_otherwise(job.id)
    later = (other for other in run.workflow.jobs.values() if job.id.lower() in other.needs)
    return bool(run.job_runs(job)) and not only_tells and not any(map(run.is_sure_to_count, later))
