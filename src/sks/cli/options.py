"""The arguments and options that several commands share, and what a shell offers for them at a Tab.

Shells expand what they are offered, so only plain words are, and none of a skill's descriptions.
"""

import re
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, NamedTuple

from typer import Argument, Context, Option

from sks.base import lean_json
from sks.base.errors import SksError, UsageError
from sks.base.text import log_line
from sks.cli import out
from sks.library import Library
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.skills import arguments
    from sks.skills.document import Document
    from sks.storage.plan import Arguments, Consent, Plan, Question, Result
Paths = Annotated[
    list[str] | None,
    Option("--path", metavar="DIR", help="Scan just this folder. Repeatable; or set SKS_PATHS."),
]
Json = Annotated[bool, Option("--json", "-j", help="Print compact JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Consent without being asked.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and write nothing.")]
Local = Annotated[bool, Option("--local", help="Use the project's .skills, not your own folder.")]
NoAgents = Annotated[
    bool, Option("--no-agents", help="Don't link it into the agents that you have set up.")
]


def complete_skills(context: Context) -> list[str]:
    return _plain(skill.name for skill in _all_skills(context))


SkillName = Annotated[
    str, Argument(metavar="SKILL", help="A skill's name or path.", autocompletion=complete_skills)
]


def complete_tags(context: Context) -> list[str]:
    return _plain(tag for skill in _all_skills(context) for tag in skill.tags)


Tags = Annotated[
    list[str] | None,
    Option(
        "--tag",
        metavar="TAG",
        help="Only skills with this tag. Repeatable.",
        autocompletion=complete_tags,
    ),
]


def complete_own_tags(context: Context) -> list[str]:
    document = _named_skill(context)
    return _plain(document.skill.tags) if document else []


def complete_agents() -> list[str]:
    from sks.agents import AGENTS

    return _plain(agent.name for agent in AGENTS)


Agents = Annotated[
    list[str] | None,
    Option(
        "--agent",
        metavar="NAME",
        help="Also link it into this agent's folder. Repeatable.",
        autocompletion=complete_agents,
    ),
]


ForAgent = Annotated[
    str | None,
    Option(
        "--agent",
        metavar="NAME",
        help="Only what this agent may be offered.",
        autocompletion=complete_agents,
    ),
]


def complete_agents_with_hook() -> list[str]:
    from sks.agents import AGENTS

    return _plain(agent.name for agent in AGENTS if agent.hook)


def complete_sections(context: Context, incomplete: str) -> list[str]:
    """Return the sections, with hyphens between the words of a heading, which `show` accepts."""
    from sks.skills.document import BUILT_IN_SECTIONS

    document = _named_skill(context)
    titles = [heading.title for heading in document.headings()] if document else []
    words = ["-".join(re.findall(r"\w[\w+#]*", title)).lower() for title in titles]
    matches = [word for word in [*BUILT_IN_SECTIONS, *words] if word.startswith(incomplete.lower())]
    return _plain(incomplete + word[len(incomplete) :] for word in matches)


def complete_skill_options(context: Context, incomplete: str) -> list[Any]:
    """Return the options of the skill that `run` is given, in the form of a command's own."""
    from typer._click.shell_completion import CompletionItem

    options = _plain(f"--{argument.name}" for argument in _arguments(context))
    return [CompletionItem(word) for word in [*options, "--help"] if word.startswith(incomplete)]


def complete_skill_values(context: Context) -> list[str]:
    """Return the values that the skill's last option allows. With none, the shell offers files."""
    words = context.params.get("words")
    if not words or "--" in words:
        return []
    for argument in _arguments(context):
        if words[-1].replace("_", "-") == f"--{argument.name}".replace("_", "-"):
            return ["false", "true"] if argument.type == "boolean" else _plain(argument.choices)
    return []


def _arguments(context: Context) -> list["arguments.Argument"]:
    from sks.skills import arguments

    document = _named_skill(context)
    return arguments.declared(document.header).arguments if document else []


def _named_skill(context: Context) -> "Document | None":
    from sks.skills.document import Document

    # While an option lacks its value, the parser leaves the name among the unread words.
    name = context.params.get("name") or next(iter(context.args), None)
    try:
        return Document.of(_library(context).get(name)) if name else None
    except (SksError, OSError):
        return None


def _all_skills(context: Context) -> list[Skill]:
    try:
        return _library(context).skills(thorough=False)
    except (SksError, OSError):
        return []


def _library(context: Context) -> Library:
    before_command = context.find_root().params.get("paths") or []
    after_command = context.params.get("only") or []
    return Library(paths=[*before_command, *after_command] or None)


def _plain(words: Iterable[str]) -> list[str]:
    return sorted({word for word in words if re.fullmatch(r"[\w.+/-]+", word)})


# Arguments and options that several commands share.


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def ask(question: str) -> bool:
    """Ask a question on the terminal. Anything but a yes is no, and so is a missing terminal."""
    if not has_terminal():
        return False
    # An event loop would put Ctrl-C off until the line has been read.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        out.write(sys.stderr, f"{log_line(question)} [y/N] ")
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    finally:
        signal.signal(signal.SIGINT, previous)


def refuse_unused(reason: str, options: dict[str, object]) -> None:
    """Raise if any of these options was given, since it would have no effect."""
    if given := [name for name, value in options.items() if value]:
        raise UsageError(f"{' and '.join(given)} can't be used {reason}.")


class Writing(NamedTuple):
    """How a command that writes was called. A command that takes one gets these three options."""

    dry_run: DryRun = False
    yes: Yes = False
    as_json: Json = False

    def consent(self, command: Sequence[str] = ()) -> "Consent":
        from sks.storage.plan import Consent

        return Consent(self._approve, self.dry_run, out.notice, command)

    def carry_out(
        self,
        operation: "Callable[Concatenate[Plan, Arguments], Result]",
        *arguments: "Arguments.args",
        **options: "Arguments.kwargs",
    ) -> "Result":
        from sks.storage.plan import carry_out

        return carry_out(self.consent(), operation, *arguments, **options)

    def report(self, result: object, lines: list[str]) -> None:
        """Print the outcome, for programs or for people."""
        if self.as_json:
            out.emit(lean_json.fields(result) | {"dry_run": self.dry_run}, compact=True)
        else:
            for line in lines:
                out.say(f"(dry run) {line}" if self.dry_run else line)

    def _approve(self, question: "Question") -> None:
        if self.yes:
            return
        for line in question.details:
            out.notice(line)
        if not has_terminal():
            message = f"{question.text} This needs your consent: pass --yes."
            raise SksError(message, "confirmation_required")
        if not ask(question.text):
            raise SksError("Nothing was changed.", "confirmation_required")
