"""A job that sums up the others, so that branch protection needs to name only one, and how a failure can miss it."""

import re
from collections.abc import Collection

from verdict_gate.core.problem import Problem
from verdict_gate.core.text import quote
from verdict_gate.workflow.bypass import is_harmless, runs_after_a_failure
from verdict_gate.workflow.contents import action_name
from verdict_gate.workflow.model import Job, Workflow

_ALLS_GREEN = "re-actors/alls-green"
_READS_THE_RESULTS = r"(?i)needs\S*\.result|\(needs\)|\bfailure\(\)"


def aggregator_hazards(workflow: Workflow, check_jobs: Collection[str]) -> dict[str, list[Problem]]:
    """For each check job, say why its failure may not fail the workflow's aggregating job."""
    aggregators = [job for job in workflow.jobs.values() if job.id not in check_jobs and _aggregates(job)]
    needed = {job.id: {other.id for other in workflow.needed_by(job)} - _allowed_failures(job) for job in aggregators}
    faults = {job.id: Problem(_why_it_passes(job), workflow.place(job.line)) for job in aggregators}
    hazards = {}
    for name in check_jobs:
        reached = [faults[job.id] for job in aggregators if name in needed[job.id]]
        hazards[name] = reached[:1] if all(fault.message for fault in reached) else []
        if aggregators and not reached and all(map(is_harmless, workflow.jobs[name].conditions)):
            message = (
                f"The job {quote(aggregators[-1].id)} sums up the others, but a failure of {quote(name)} misses it."
            )
            advice = "If only that one is required, this check blocks nothing. Look at its `needs`."
            hazards[name] = [Problem(f"{message} {advice}", workflow.place(aggregators[-1].line))]
    return hazards


def _allowed_failures(job: Job) -> set[str]:
    return {name for step in job.steps for name in re.findall(r"[\w-]+", step.inputs.get("allowed-failures", ""))}


def _aggregates(job: Job) -> bool:
    """Whether the job does no work of its own, and only passes or fails with those that it needs."""
    if not job.needs or not job.steps:
        return False
    if any(action_name(step) == _ALLS_GREEN for step in job.steps):
        return True
    if any(step.uses or re.search(r"\b(?:curl|gh)\b|\.outputs\.", step.run) for step in job.steps):
        return False
    conditions = [condition for condition in job.conditions if not is_harmless(condition)]
    if any(re.search(r"\bfailure\(\)", condition.text) for condition in conditions):
        return any("exit 1" in step.run for step in job.steps)  # Any other such job only tells someone.
    return _reads_the_results(job) or (_does_nothing(job) and not conditions)


def _does_nothing(job: Job) -> bool:
    lines = (line.strip() for step in job.steps for line in (step.uses, *step.run.split("\n")))
    return all(re.fullmatch(r"|true|:|exit 0|echo\b[^;&|]*|#.*", line) for line in lines)


def _why_it_passes(job: Job) -> str:
    advice = "fail unless each of `needs.*.result` is `success`."
    if not runs_after_a_failure(job):
        skipped = f"The job {quote(job.id)} is skipped when a job that it needs fails"
        return f"{skipped}, and a skipped job satisfies a required check. Give it `if: always()`, and make it {advice}"
    if _does_nothing(job) or not _reads_the_results(job):
        return f"The job {quote(job.id)} can't fail, whatever the jobs that it needs did. Make it {advice}"
    return ""


def _reads_the_results(job: Job) -> bool:
    texts = [*job.env.values(), *(condition.text for condition in job.conditions)]
    texts += [text for step in job.steps for text in step.texts]
    return any(re.search(_READS_THE_RESULTS, text) for text in texts)
