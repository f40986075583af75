"""The sentences that sum up a usage report, for `sks usage` and the web page alike."""

import shlex
from collections import Counter
from collections.abc import Iterator

from sks import agents
from sks.base.app_paths import abbreviate_home
from sks.base.message import Message, join
from sks.base.text import pluralize, to_single_line
from sks.usage.report import DAY_SECONDS, SkillUsage, UsageReport, format_date
from sks.usage.verdict import MIN_CONVERSATIONS, MIN_DAYS

_MAX_UNREAD_SHOWN = 5


def list_warnings(report: UsageReport) -> Iterator[str]:
    """Yield the lines that say why loads may be missing."""
    for name, silent in report.agents_without_loads.items():
        yield Message(
            "No skill was loaded in {agent}'s last {count:,} conversations. If that is wrong, its "
            "transcript format has probably changed.",
            agent=agents.get_by_name(name).title,
            count=silent,
        )
    if report.unread:
        yield Message(
            "sks could not parse {transcripts}, so loads may be missing. The latest:",
            transcripts=pluralize(len(report.unread), "transcript"),
        )
        yield from (f"  {abbreviate_home(one.path)}" for one in report.unread[-_MAX_UNREAD_SHOWN:])
        yield Message(
            "To count only later transcripts, pass --since {day}.",
            day=format_date(report.unread[-1].modified + DAY_SECONDS),
        )


def summarize(report: UsageReport) -> Iterator[Message]:
    for agent, starts in report.start_times().items():
        yield Message(
            "{agent}: {conversations} from {first} to {last}.",
            agent=agent.title,
            conversations=pluralize(len(starts), "conversation"),
            first=format_date(starts[0]),
            last=format_date(starts[-1]),
        )
    total = pluralize(len(report.rows), "skill")
    yield Message("Unused in those: {count:,} of {total}.", count=len(report.unused), total=total)
    if costs := report.count_unused_tokens():
        each = [
            Message("{count:,} in {agent}", count=tokens, agent=agent.title)
            for agent, tokens in costs.items()
        ]
        yield Message("Tokens that they add to each conversation: {each}.", each=join(each, ", "))
    for name, agent, skills, tokens in report.find_unused_plugins():
        yield Message(
            "No skill of {agent}'s plugin {name} is used ({skills}, {tokens}).",
            agent=agent.title,
            name=to_single_line(name),
            skills=pluralize(skills, "skill"),
            tokens=pluralize(tokens, "token"),
        )
        command = agent.how_to_disable_plugin.format(name=shlex.quote(name))
        yield Message("  To disable all of it: {command}", command=command)
    yield from describe_kept_skills(report)


def describe_kept_skills(report: UsageReport) -> list[Message]:
    """For each reason, count the skills that have no loads but are not called unused."""
    reasons = Counter(
        explain_verdict(row) for row in report.without_load if row.verdict != "unused"
    )
    return [
        Message("{skills} kept: {reason}.", skills=pluralize(number, "skill"), reason=reason)
        for reason, number in reasons.most_common()
    ]


def explain_verdict(row: SkillUsage) -> Message:
    """Explain the verdict on an enabled skill that has no loads."""
    titles = " and ".join(agents.get_by_name(name).title for name in sorted(row.blocked_by))
    who = titles or Message("any agent")
    match row.verdict:
        case "used":
            return Message("used in another agent")
        case "exempt":
            return Message("a script, part of an agent, or kept by `setup --except`")
        case "possibly_used":
            return Message("possibly used: a tool call mentions it, or its name was loaded")
        case "unseen_client":
            return Message("sks can't see what is used in {agents}", agents=who)
        case "doubtful_transcripts":
            return Message("sks may have missed loads in {agents}", agents=who)
        case "too_little_evidence":
            return Message(
                "too little history. That takes {conversations} conversations over {days} days in "
                "{agents} after a skill is added or changed",
                conversations=MIN_CONVERSATIONS,
                days=MIN_DAYS,
                agents=who,
            )
        case "tracked_by_git":
            return Message("git tracks it, so disabling it would affect other people")
    return Message("unused")
