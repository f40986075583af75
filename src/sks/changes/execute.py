"""Runs an operation: plan, get consent, plan again under the write lock, and apply."""

import os
from collections.abc import Callable
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from sks.base.errors import SksError
from sks.base.iterables import run_with_progress
from sks.base.message import Message
from sks.base.platforms import NoSymlinksError
from sks.changes import jobs, steps
from sks.changes.consent import Consent, Question
from sks.changes.plan import Plan
from sks.changes.steps import FileChangedError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_MAX_ATTEMPTS = 5


class JobResumed(Exception):
    """The command repeats one that was killed.

    That job is now finished, so nothing is left to do.
    """

    def __init__(self, command: list[str]) -> None:
        self.resumed = command


def execute(
    consent: Consent,
    operation: Callable[Concatenate[Plan, Arguments], Result],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Result:
    """Plan an operation, get consent, and apply its steps atomically. Return its result.

    The operation is planned again under the write lock, since files may change while the user
    reads.
    """
    why_no_symlinks = None

    def make_plan() -> tuple[Plan, Result]:
        plan = Plan(why_no_symlinks)
        step = partial(operation, plan, *arguments, **options)
        return plan, run_with_progress(consent.progress, "Planning the changes", step)

    recover_if_needed(consent)
    plan, result = make_plan()
    agreed = None
    for _ in range(_MAX_ATTEMPTS):
        question = plan.question
        if question and question != agreed:
            consent.ask(question)
            agreed = question
        if consent.dry_run:
            for line in steps.describe_steps(plan.steps):
                consent.show(f"Would {line[0].lower()}{line[1:]}")
        if consent.dry_run or not plan.steps:
            return result
        with jobs.write_lock():
            _migrate_and_finish_interrupted_job()
            plan, result = make_plan()
            if plan.question in (None, agreed):
                try:
                    step = partial(jobs.run, plan.steps, consent.command)
                    run_with_progress(consent.progress, "Writing the changes", step)
                    return result
                except FileChangedError:
                    continue  # the job was undone, and the next plan reads that file again
                except NoSymlinksError as error:
                    if why_no_symlinks:
                        raise  # the operation can't do without this one
                    why_no_symlinks = error.reason
    raise SksError(
        Message("Another program keeps changing these files. Nothing was changed. Try again."),
        "busy",
    )


def preview_question(
    operation: Callable[Concatenate[Plan, Arguments], object],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Question:
    """Return the question that an operation would ask, for a front end that asks in advance."""
    plan = Plan()
    operation(plan, *arguments, **options)
    assert plan.question
    return plan.question


def recover_if_needed(consent: Consent) -> None:
    """Finish interrupted jobs and migrations, so that nothing is planned from a partial state."""
    from sks import migrations

    if consent.dry_run or not (os.path.lexists(jobs.journal_path()) or migrations.are_pending()):
        return
    with jobs.write_lock():
        job = _migrate_and_finish_interrupted_job()
    is_repeated = job and consent.command and job.command == list(consent.command)
    if job and is_repeated and job.folder in (None, os.getcwd()):
        raise JobResumed(job.command)


def _migrate_and_finish_interrupted_job() -> jobs.Job | None:
    from sks import migrations  # imported here, because it uses plans itself

    return migrations.run() or jobs.finish_interrupted()
