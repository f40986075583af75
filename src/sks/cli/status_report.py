"""Prints `sks status` for people, within 80 columns."""

import textwrap
import time
from collections.abc import Iterator

from sks.base.places import nearby, with_tilde
from sks.base.text import count, one_line
from sks.cli import out
from sks.status import AgentStatus, Status

_WIDTH = 80
_LABEL_WIDTH = 12
_SECONDS_IN = {"day": 24 * 60 * 60, "hour": 60 * 60, "minute": 60}


def show(status: Status) -> None:
    index = status.index
    place = with_tilde(index.path) if index.path else "memory"
    megabytes = index.bytes / (1 << 20)
    _row("Project", with_tilde(status.project))
    _row("Library", f"{count(status.skills, 'skill')}, {_problems(status)}")
    _row("Index", f"{megabytes:.1f} MB, checked {_ago(index.age_seconds)}, in {place}")
    if status.roots:
        out.say("")
        out.say("Skills in each folder")
    for root in status.roots:
        _row(f"{root.skills:>10,}", f"{with_tilde(nearby(root.path))} ({root.scope}, {root.owner})")
    for agent in status.agents:
        out.say("")
        out.say(agent.agent.title)
        for label, text in _rows_of(agent):
            _row(f"  {label}", text)
    if status.agents:
        out.say("")
        out.say("Tokens are estimates of what is added to every conversation.")


def _rows_of(agent: AgentStatus) -> Iterator[tuple[str, str]]:
    listing = agent.listing
    summary = f"{count(listing.skills, 'skill')}, {count(listing.tokens, 'token')}"
    if listing.names_only and listing.skills:
        summary += ", by name alone"
    elif listing.dropped_descriptions:
        summary += f", {listing.dropped_descriptions:,} without a description"
    yield "Listing", summary
    if listing.heaviest and not listing.names_only:
        yield "Heaviest", ", ".join(f"{one.name} ({tokens})" for one, tokens in listing.heaviest)
    for name, skills, tokens in listing.plugins:
        yield "Plugin", f"{name}: {count(skills, 'skill')}, {count(tokens, 'token')}"
    if agent.cost.menu_tokens:
        yield "Menu", count(agent.cost.menu_tokens, "token")
    if agent.server == "installed":
        yield "Server", f"connected, {count(agent.cost.server_tokens, 'token')}"
    if agent.hook == "installed":
        fired = agent.hook_fired
        yield "Hook", f"fired {_ago(time.time() - fired)}" if fired else "installed, never fired"
    for remedy in dict.fromkeys(fault.remedy for fault in agent.faults):
        yield from (("Fault", fault.cause) for fault in agent.faults if fault.remedy == remedy)
        yield "To fix", remedy


def _row(label: str, text: str) -> None:
    indent = " " * _LABEL_WIDTH
    lines = textwrap.wrap(
        one_line(text),
        _WIDTH,
        initial_indent=label.ljust(_LABEL_WIDTH),
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
    for line in lines:
        out.say(line)


def _problems(status: Status) -> str:
    if status.errors:
        return f"{count(status.errors, 'error')} (`sks check` lists errors and warnings)"
    return "no errors (`sks check` also looks for warnings)"


def _ago(seconds: float) -> str:
    for unit, length in _SECONDS_IN.items():
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"
