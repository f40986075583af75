"""One `sks ask` from start to end: a new run or a resumed one, and its turns."""

import asyncio
import os
from collections.abc import Iterable
from dataclasses import dataclass

from sks.base.errors import SksError, UsageError
from sks.library import Library
from sks.operations.ask import history
from sks.operations.ask.conversation import Conversation, Person, briefing, choose
from sks.operations.ask.endpoint import Endpoint
from sks.operations.ask.history import Run
from sks.operations.ask.toolbox import Toolbox
from sks.operations.run import choice
from sks.skills.document import Document
from sks.skills.skill import Skill


@dataclass
class Options:
    skill: str | None = None
    resume: str | None = None
    model: str | None = None
    api_base: str | None = None
    max_steps: int = 20
    seconds: float = 1800
    """For one request."""


def converse(library: Library, person: Person, requests: Iterable[str], options: Options) -> None:
    """Requests are read between turns, outside the event loop, so that Ctrl-C works at a prompt."""
    run = history.find(options.resume) if options.resume else None
    if run and options.skill:
        raise UsageError("A resumed run keeps its skill. Leave out --skill.")
    endpoint = Endpoint(
        library.config(), options.model, options.api_base, run.about.get("model") if run else None
    )
    conversation = None

    async def begin(request: str) -> Conversation:
        skill: Skill | None
        if run:  # if its skill has moved, the conversation still holds the text
            path = run.about.get("skill")
            skill = library.only(path) if path and os.path.exists(path) else None
        elif options.skill:
            skill = choice.resolve(library, options.skill)
        else:
            skill = await choose(library, endpoint, request)
        person.notice(f"Using {skill.name} ({skill.path})" if skill else "Using no skill.")
        document = Document.of(skill) if skill else None
        if run:
            run.claim()
        own = run or Run.start(request, endpoint.model, skill.path if skill else None)
        if not own.messages:
            own.add({"role": "system", "content": briefing(document)})
        tools = Toolbox(document, library.config().pass_env, person.notice)
        return Conversation(endpoint, tools, own, person, options.max_steps)

    with asyncio.Runner() as runner:
        try:
            for request in requests:
                conversation = conversation or runner.run(
                    asyncio.wait_for(begin(request), options.seconds)
                )
                runner.run(asyncio.wait_for(conversation.turn(request), options.seconds))
        except TimeoutError:
            raise SksError(
                f"The request took over {options.seconds:g} s. See --timeout.", "timeout"
            ) from None
        finally:
            for task in asyncio.all_tasks(runner.get_loop()):
                task.cancel()
            if conversation:
                runner.run(conversation.tools.gateway.mounts.close())
                conversation.run.close()
                person.notice(f"To go on: sks ask --resume {conversation.run.id} REQUEST")
            runner.run(endpoint.client.close())
