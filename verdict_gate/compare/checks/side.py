"""One revision, with all of its runs of checks."""

import re
from collections import defaultdict
from functools import cached_property

from verdict_gate.audit.checks import StepsByJob
from verdict_gate.audit.gate_steps import GateSteps, gate_calls, steps_by_job
from verdict_gate.audit.rules import Rules
from verdict_gate.compare.change import Change
from verdict_gate.compare.checks.runs import Basis, Run, runs_of_a_hook, runs_of_a_step
from verdict_gate.compare.checks.step import CheckStep, step_for_a_call
from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.knowledge import Direction, knowledge_of
from verdict_gate.compare.settings.setup import Setup
from verdict_gate.compare.settings.usages import Setups
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.follow.runners import pre_commit
from verdict_gate.manifest.commands import Commands
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.workflow.model import CALLED, local_path
from verdict_gate.workflow.repository import Repository


class Side:
    def __init__(self, repository: Repository, documents: Documents, known: StepsByJob | None = None) -> None:
        """The jobs that are `known` need no survey."""
        self.repository, self.setups = repository, Setups(documents)
        self.by_job = steps_by_job(repository, known)
        steps = [step for own in self.by_job.values() for step in own]
        calls = [list(gate_calls(step, repository)) for step in steps]
        self.gate_calls = [call for own in calls for call in own]
        runs = []
        for step, own in zip(steps, calls, strict=True):
            runs += runs_of_a_step(CheckStep(step, self.by_job, repository), own, self.setups)
        for workflow in repository.workflows:
            for job in (job for job in workflow.jobs.values() if job.uses and not local_path(job.uses)):
                runs += runs_of_a_step(
                    CheckStep(step_for_a_call(workflow, job), self.by_job, repository), (), self.setups
                )
        for hook in pre_commit.hooks((), ".", repository) or ():
            runs += runs_of_a_hook(hook, self.setups)
        self.runs = list({(run.step, run.identity, run.flaw): run for run in runs}.values())
        self.by_tool: dict[str, list[Run]] = defaultdict(list)
        for run in self.runs:
            self.by_tool[run.tool].append(run)

    def jobs_untouched_by(self, change: Change) -> StepsByJob:
        """There are none if a script has changed, or if a file was added or removed, since a step may look for one."""
        if change.old.entries.keys() != change.new.entries.keys() or any(
            map(change.has_changed, self.repository.texts)
        ):
            return {}
        # The legs of a reusable workflow hang on its callers too.
        files = {one.file for one in self.repository.workflows if CALLED not in one.triggers}
        files = {file for file in files if not change.has_changed(f"{WORKFLOWS_FOLDER}/{file}")}
        return {job: steps for job, steps in self.by_job.items() if job[0] in files}

    def setup(self, run: Run) -> Setup:
        return self.setups.of(run.usage)

    @cached_property
    def rules(self) -> Rules:
        gates = GateSteps(DEFAULT_PATH, self.by_job, self.repository)
        return Rules(self.by_job, None, gates, Commands(".", DEFAULT_PATH), self.repository)

    @cached_property
    def may_run_unseen_tools(self) -> bool:
        """Whether a check has commands that are not understood. With no check at all, the CI is elsewhere."""
        checks = [(run, run.step.surveyed) for run in self.runs if run.step and run.step.surveyed.is_check]
        return not checks or any(run.basis is not Basis.TOOL or step.followed.unfollowed for run, step in checks)

    @property
    def deselected_marks(self) -> set[str]:
        """The marks of tests that each run of a tool leaves out, with an expression such as `not slow`."""
        marks: set[str] = set()
        for tool, runs in ((tool, runs) for tool, runs in self.by_tool.items() if knowledge_of(tool).chooses_marks):
            key = knowledge_of(tool).chooses_marks, Direction.NARROWS
            chosen = [" and ".join(one.value for one in self.setup(run).in_force().get(key, ())[-1:]) for run in runs]
            left_out = [set(re.findall(r"(?:^|and )not (\w+)", text) if " or " not in text else ()) for text in chosen]
            marks |= set.intersection(*left_out) if left_out else set()
        return marks
