"""The shapes that keep a check from failing. Each warning rests on the text alone, so in doubt there is none."""

import os
import re
from collections.abc import Collection, Iterator, Sequence

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import quote
from verdict_gate.follow.tool_calls import ToolCall
from verdict_gate.manifest.built_in import built_in_names, built_in_settings
from verdict_gate.tools.catalog import catalog
from verdict_gate.tools.hazards import cause_of
from verdict_gate.workflow.bypass import conditions_not_allowed, is_harmless, is_never_true, runs_after_a_failure
from verdict_gate.workflow.contents import action_name
from verdict_gate.workflow.model import Job, Workflow
from verdict_gate.workflow.repository import Repository

_GITHUB_DOWNLOAD = r"https://github\.com/\S+/releases/(?:latest/)?download/"

_ALLS_GREEN = "re-actors/alls-green"
_READS_THE_RESULTS = r"(?i)needs\S*\.result|\(needs\)|\bfailure\(\)"


def hazards_of(
    seen: SurveyedStep, job_steps: Sequence[SurveyedStep], allowed: Collection[str], repository: Repository
) -> Iterator[Problem]:
    """Yield the hazards of one check step. `job_steps` are all the steps of its job."""
    workflow, _, step = seen.located
    position = seen.located.position
    messages = [*_in_commands(seen, repository), *_from_earlier_commands(seen, job_steps[:position])]
    yield from (Problem(message, workflow.place(step.run_line)) for message in dict.fromkeys(messages))
    yield from _in_conditions(seen, job_steps[position + 1 :], allowed)


def _in_commands(seen: SurveyedStep, repository: Repository) -> Iterator[str]:
    def why(use: ToolCall) -> str:
        return use.why_it_cannot_fail or ("" if seen.is_compared_later else _why_it_only_fixes(use, repository))

    causes = [(use, why(use)) for use in seen.uses]
    able_to_fail = {use.tool.name for use, cause in causes if not cause}
    for use, cause in causes:
        # A tool may well run twice, once to fail and once with a flag that only makes it report.
        if cause and (use.found.call.hidden_by or use.tool.name not in able_to_fail):
            is_the_action = action_name(seen.located.step) in catalog().actions
            yield cause.replace(quote(use.found.text), "The action") if is_the_action else cause
    yield from seen.contents.lost_failures


def _why_it_only_fixes(use: ToolCall, repository: Repository) -> str:
    if use.is_fixing:
        return f"{quote(use.found.text)} repairs what it finds, and so it passes. {use.tool.advice}"
    if use.tool.name in built_in_names() and not use.found.task.fails_on_a_change:
        folder = os.path.normpath(os.path.join(repository.root, use.found.task.folder))
        for hazard in built_in_settings(use.tool.name)["hazards"]:
            if hazard.setting and (cause := cause_of(hazard, use.found.call.words[1:], folder, repository.root)):
                effect = f"So {quote(use.found.text)} repairs what it finds, and passes."
                return f"{cause} {effect} Add {quote(hazard.unless[0])}."
    return ""


def _from_earlier_commands(seen: SurveyedStep, earlier: Sequence[SurveyedStep]) -> Iterator[str]:
    """Find what the job does before a check, and that leaves the check nothing to find."""
    if seen.is_compared_later:
        return
    fixers = {use.tool.name: use for step in earlier for use in step.contents.uses if use.is_fixing}
    for use in seen.contents.uses:
        if use.is_fixing:
            fixers[use.tool.name] = use
        elif fixer := fixers.get(use.tool.name):
            yield f"{quote(fixer.found.text)} repairs the files before {quote(use.found.text)} checks them. Remove it."
    for found in (
        found for step in (*earlier, seen) for found in step.contents.commands if found.call.words[0] == "curl"
    ):
        follows_redirects = any(re.fullmatch(r"-[a-zA-Z]*L\w*|--location", word) for word in found.call.words)
        if re.search(_GITHUB_DOWNLOAD, found.text) and not follows_redirects:
            for name in (name for name in seen.tools if name in found.text):
                yield f"`curl` downloads {quote(name)} without `-L`, so the file is empty, and always passes. Add `-L`."


def _in_conditions(seen: SurveyedStep, later: Sequence[SurveyedStep], allowed: Collection[str]) -> Iterator[Problem]:
    """An `if` is ordinary unless it is `false`. So is `continue-on-error` if a later step looks at the outcome."""
    outcome = f"steps.{seen.located.step.id}.outcome"
    is_looked_at = any(outcome in text for other in later for text in other.located.step.texts)
    return conditions_not_allowed(
        seen.located, allowed, lambda one: is_never_true(one) if one.key == "if" else not is_looked_at
    )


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
