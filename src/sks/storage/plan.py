"""The one way in which `sks` writes: plan, ask, plan again under the lock, and run as one job.

An operation is a function that takes a `Plan`, adds steps to it and returns its result. It writes
nothing itself, so it may be called any number of times. A front end hands it to `carry_out`.
"""

import json
import os
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from sks.base import files, places, records, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, lineage, link_text, real_place
from sks.base.records import Stored, Versioned
from sks.storage import jobs, steps
from sks.storage.steps import AnyStep, ChangedError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_ATTEMPTS = 5
_MOST_STEPS_SHOWN = 20


class Question(NamedTuple):
    """What the user must agree to."""

    text: str
    details: Sequence[str] = ()
    """Lines to read before answering. For a plan they are by default its steps."""
    warnings: Sequence[str] = ()
    """Lines that are shown even if the user has agreed beforehand."""

    @property
    def key(self) -> str:
        """What stands for consent to just this question, where the answer comes later."""
        return sha256(json.dumps(self).encode()).hexdigest()


def approving(keys: Collection[str]) -> Callable[[Question], None]:
    """Return an `approve` that refuses every question but those with these keys."""

    def approve(question: Question) -> None:
        if question.key not in keys:
            message = f"This needs your consent, as things stand now: {question.text}"
            raise SksError(message, "confirmation_required")

    return approve


class Consent(NamedTuple):
    """How a front end reaches its user. By default, any question is refused."""

    approve: Callable[[Question], None] = approving(())
    """Returns if the user agrees, and otherwise raises."""
    dry_run: bool = False
    show: Callable[[str], object] = lambda line: None
    command: Sequence[str] = ()
    """The words of a command that must not run twice when it is repeated after a kill."""

    def ask(self, question: Question) -> None:
        """Raise unless the user agrees. A dry run needs no answer."""
        for line in question.warnings:
            self.show(line)
        if not self.dry_run:
            self.approve(question)


class Resumed(Exception):
    """The command repeats one that was killed. That one is finished now, which is all to do."""

    def __init__(self, command: list[str]) -> None:
        self.resumed = command


def carry_out(
    consent: Consent,
    operation: Callable[Concatenate["Plan", Arguments], Result],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Result:
    """Make the changes that the operation plans, all or none, and return its result."""

    def planned() -> tuple[Plan, Result]:
        plan = Plan()
        return plan, operation(plan, *arguments, **options)

    catch_up(consent)
    plan, result = planned()
    agreed = None
    for _ in range(_ATTEMPTS):
        question = plan.question
        if question and question != agreed:
            consent.ask(question)
            agreed = question
        if consent.dry_run:
            for line in steps.describe(plan.steps):
                consent.show(f"Would {line[0].lower()}{line[1:]}")
        if consent.dry_run or not plan.steps:
            return result
        with jobs.write_lock():
            _recover()
            plan, result = planned()  # the files may have changed while the user thought
            if plan.question in (None, agreed):
                try:
                    jobs.run(plan.steps, consent.command)
                    return result
                except ChangedError:
                    continue  # the job was undone, and the next plan reads that file again
    raise SksError("Something else keeps changing these files. Nothing was changed.", "busy")


def question_of(
    operation: Callable[Concatenate["Plan", Arguments], object],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Question:
    """Return what the operation would ask, for a front end that has to ask beforehand."""
    plan = Plan()
    operation(plan, *arguments, **options)
    assert plan.question
    return plan.question


def catch_up(consent: Consent) -> None:
    """Finish what an earlier `sks` left, so that nothing is planned from a half-done state."""
    from sks.storage import migrations

    if consent.dry_run or not (os.path.lexists(jobs.path()) or migrations.are_due()):
        return
    with jobs.write_lock():
        job = _recover()
    is_repeated = job and consent.command and job.command == list(consent.command)
    if job and is_repeated and job.folder in (None, os.getcwd()):
        raise Resumed(job.command)


def _recover() -> jobs.Job | None:
    from sks.storage import migrations  # it builds on this module

    return migrations.run() or jobs.finish_interrupted()


class Plan:
    """The steps of one change. Reading through it shows the files as those steps will leave them.

    Each step expects a file to be as the plan first read it.
    """

    def __init__(self) -> None:
        self.steps: list[AnyStep] = []
        self._question: Question | None = None
        self._contents: ChainMap[str, bytes | None] = ChainMap()
        self._exists: ChainMap[str, bool] = ChainMap()

    # Asking

    def require_consent(self, question: Question) -> None:
        """Have `carry_out` ask this before it takes any step. A plan has one question at most."""
        assert self._question is None
        self._question = question

    @property
    def question(self) -> Question | None:
        if not self._question or self._question.details:
            return self._question
        lines = steps.describe(self.steps)
        if len(lines) > _MOST_STEPS_SHOWN:
            lines[_MOST_STEPS_SHOWN:] = [f"Take {len(lines) - _MOST_STEPS_SHOWN:,} more steps"]
        return self._question._replace(details=lines)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Take back the steps that are added meanwhile if planning fails, so that others go on."""
        step_count, contents, exists = len(self.steps), self._contents, self._exists
        self._contents, self._exists = contents.new_child(), exists.new_child()
        try:
            yield
            contents.update(self._contents.maps[0])
            exists.update(self._exists.maps[0])
        except BaseException:
            del self.steps[step_count:]
            raise
        finally:
            self._contents, self._exists = contents, exists

    # Reading

    def exists(self, path: str) -> bool:
        return self._exists.get(real_place(path), os.path.lexists(path))

    def read(self, path: str, limit: int = records.MAX_BYTES) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""
        real = os.path.realpath(path)
        if real not in self._contents:
            # A link may be made before its file. One into a missing folder is more likely broken.
            awaits_its_file = os.path.isdir(os.path.dirname(real)) and not self.exists(real)
            is_missing = awaits_its_file or not self.exists(path)
            self._contents[real] = None if is_missing else textfile.read_bytes(path, limit)
        return self._contents[real]

    def load(self, path: str, kind: type[Stored]) -> Stored:
        """Return one of `sks`'s own JSON files. A damaged or newer one is refused."""
        data = self.read(path)
        return kind() if data is None else records.parse(textfile.decode(data), path, kind)

    # Changing

    def save(self, path: str, record: Versioned) -> None:
        if record.model_dump() != self.load(path, type(record)).model_dump():
            self.write(path, records.encoded(record))

    def write(self, path: str, data: bytes, mode: int | None = None) -> None:
        """Give a file these bytes. A link to it stays a link."""
        old = self.read(path)
        if old is not None and os.path.exists(path) and not os.access(path, os.W_OK):
            raise SksError(f"{path} is read-only.", "write_failed")
        if data != old:
            real = os.path.realpath(path)
            old_mode = steps.mode_of(real)
            self._add(steps.Write(path=real, old=old, new=data, old_mode=old_mode, mode=mode))
            self._contents[real] = data

    def create(self, path: str, data: bytes, mode: int | None = None) -> None:
        """Make a file where there is none."""
        self._add(steps.Write(path=real_place(path), new=data, mode=mode))
        self._contents[real_place(path)] = data

    def delete(self, path: str) -> None:
        """Delete a file or a link, if it is there. What is the user's goes to the trash instead."""
        place = real_place(path)
        if not self.exists(place):
            return
        if os.path.islink(place):
            self.steps.append(steps.Link(path=place, old=link_text(place)))
        else:
            old = self.read(place)
            self.steps.append(steps.Write(path=place, old=old, old_mode=steps.mode_of(place)))
        self._note_gone(place)

    def link(self, path: str, text: str, replacing: str | None = None) -> None:
        """Make a link where there is none, or in place of one with the text `replacing`."""
        self._add(steps.Link(path=real_place(path), old=replacing, new=text))

    def move(self, source: str, target: str) -> None:
        source = real_place(source)
        self._add(steps.Move(source=source, path=real_place(target), stamp=files.stamp_of(source)))
        self._note_gone(source)

    def keep_copy(self, source: str, target: str) -> None:
        self._add(steps.KeepCopy(source=real_place(source), path=real_place(target)))

    def put_folder(
        self, path: str, build: Callable[[str], None], old: str | None, new: str, stamp: str | None
    ) -> None:
        """Have `build` make a folder under a hidden name, which then takes the path at once.

        `old` and `new` are the hashes of the two folders, and `stamp` is the old one's `stamp_of`.
        """
        path = real_place(path)
        holder = next(filter(os.path.isdir, lineage(os.path.dirname(path))))
        staged = os.path.join(holder, places.PRIVATE_PREFIX + os.urandom(6).hex())
        self._add(
            steps.PutFolder(path=path, old=old, new=new, staged=staged, build=build, stamp=stamp)
        )

    def set_mode(self, path: str, old: int, new: int) -> None:
        self.steps.append(steps.SetMode(path=os.path.realpath(path), old=old, new=new))

    def make_folder(self, folder: str) -> None:
        """Make a folder and those above it, as far as they are missing."""
        missing = []
        for above in lineage(os.path.realpath(folder)):
            if self._exists.get(above, os.path.lexists(above)):
                break
            missing.append(above)
        if above not in self._exists and not os.path.isdir(above):
            raise SksError(f"{above} is not a folder.", "write_failed")
        if above not in self._exists and not os.access(above, os.W_OK):
            raise SksError(f"The folder {above} is read-only.", "write_failed")
        for path in reversed(missing):
            self.steps.append(steps.MakeFolder(path=path))
            self._exists[path] = True

    def remove_if_empty(self, folder: str) -> None:
        """Remove a folder if nothing will be left in it."""
        folder = real_place(folder)
        if os.path.islink(folder) or not os.path.isdir(folder) or not self.exists(folder):
            return
        if not any(self.exists(entry.path) for entry in os.scandir(folder)):
            self.steps.append(steps.RemoveEmptyFolder(path=folder))
            self._exists[folder] = False

    def put_first(self, path: str) -> None:
        """Have this file written before all else, but for the folders that it needs."""
        real = os.path.realpath(path)
        self.steps.sort(key=lambda step: not is_inside(real, step.path))

    def _add(self, step: AnyStep) -> None:
        """Add a step that leaves something at its path, after those that make the folder."""
        self.make_folder(os.path.dirname(step.path))
        self.steps.append(step)
        self._exists[step.path] = True

    def _note_gone(self, place: str) -> None:
        self._exists[place] = False
        self._contents[place] = None
