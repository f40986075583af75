"""The MCP skills extension. Each skill is loaded alone, on demand, so none fails another."""

import asyncio
import base64
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from mcp import MCPError, types
from mcp.extensions.skills import types as wire
from mcp.extensions.skills.catalog import SkillCatalog
from mcp.extensions.skills.server import Skills
from mcp.server import Server

from sks.base.errors import SksError
from sks.library import Library, lookup, own_loads
from sks.skills import bundle
from sks.skills.document import Document
from sks.skills.skill import Skill

_PAGE = 200


class _Published(NamedTuple):
    """One skill's files, as the SDK serves them."""

    prefix: str
    """What follows `skill://` in each of its URIs."""
    catalog: SkillCatalog


class Extension:
    """Answers requests for skills by URI.

    A skill's URI is `skill://NAME/…`; one that is shadowed has `_N/` before its name.
    """

    def __init__(self, library: Library) -> None:
        self.library = library

    def install(self, server: Server[Any]) -> None:
        skills = Skills(
            list_skills=self.list_skills,
            get_skill=self.get_skill,
            read_directory=self.read_directory,
        )
        server.extensions[skills.identifier] = skills.settings()
        for binding in skills.methods():
            server.add_request_handler(binding.method, binding.params_type, binding.handler)
        paginated = types.PaginatedRequestParams
        server.add_request_handler("resources/list", paginated, self.list_resources)
        server.add_request_handler("resources/templates/list", paginated, self.list_templates)
        server.add_request_handler(
            "resources/read", types.ReadResourceRequestParams, self.read_resource
        )

    async def list_skills(
        self, _: object, params: wire.ListSkillsRequestParams
    ) -> wire.ListSkillsResult:
        return await asyncio.to_thread(self._page, params.cursor)

    async def get_skill(self, _: object, params: wire.GetSkillRequestParams) -> wire.GetSkillResult:
        catalog = await asyncio.to_thread(self._holding, params.uri)
        if params.uri not in catalog.skills:
            raise _unknown(params.uri)
        return wire.GetSkillResult(skill=catalog.skills[params.uri])

    async def read_directory(
        self, _: object, params: wire.ReadResourceDirectoryRequestParams
    ) -> wire.ReadResourceDirectoryResult:
        catalog = await asyncio.to_thread(self._holding, params.uri)
        if params.uri not in catalog.directories:
            raise _unknown(params.uri)
        return wire.ReadResourceDirectoryResult(resources=list(catalog.directories[params.uri]))

    async def list_resources(self, _: object, params: object) -> types.ListResourcesResult:
        """List nothing, since clients load this into context. `skills/list` names every file."""
        return types.ListResourcesResult(resources=[])

    async def list_templates(self, _: object, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        catalog = await asyncio.to_thread(self._holding, params.uri)
        if params.uri not in catalog.resources:
            raise _unknown(params.uri)
        own_loads.record(_name_in(params.uri))
        return types.ReadResourceResult(contents=[_contents(catalog, params.uri)])

    def _page(self, cursor: str | None) -> wire.ListSkillsResult:
        """Return one page. The cursor is the last name given out, so a change skips nothing."""
        skills = self.library.offered(self.library.skills(thorough=not cursor))
        last_given = cursor or ""
        names = sorted({skill.name for skill in skills if skill.folder and skill.name > last_given})
        listed = []
        for name in names[:_PAGE]:
            for published in _published(lookup.named(skills, name)):
                listed.append(published.catalog.skills[f"skill://{published.prefix}/SKILL.md"])
        next_cursor = names[_PAGE - 1] if len(names) > _PAGE else None
        return wire.ListSkillsResult(skills=listed, next_cursor=next_cursor)

    def _holding(self, uri: str) -> SkillCatalog:
        """Return the catalog of the skill that a URI leads into."""
        for thorough in (False, True):
            namesakes = lookup.named(self.library.skills(thorough=thorough), _name_in(uri))
            for published in _published(self.library.offered(namesakes)):
                if f"{uri}/".startswith(f"skill://{published.prefix}/"):
                    return published.catalog
        raise _unknown(uri)


def _name_in(uri: str) -> str:
    name, _, rest = uri.removeprefix("skill://").partition("/")
    if name.startswith("_"):
        name, _, rest = rest.partition("/")
    return name


def _published(namesakes: list[Skill]) -> Iterator[_Published]:
    """Yield those of the skills with one name that conform to the extension."""
    for number, skill in enumerate(namesakes, 1):
        prefix = skill.name if number == 1 else f"_{number}/{skill.name}"
        catalog = _catalog(skill, prefix)
        if catalog is None:
            continue
        listed = catalog.skills.get(f"skill://{prefix}/SKILL.md")
        if listed and not _is_disabled_now(skill):
            yield _Published(prefix, catalog)


def _is_disabled_now(skill: Skill) -> bool:
    """Ask the skill's own file, which may be newer than the index."""
    try:
        return Document.of(skill).header.disabled
    except SksError:
        return True


def _catalog(skill: Skill, prefix: str) -> SkillCatalog | None:
    """Return the skill's files, unless the extension can't carry them."""
    if not skill.folder or os.path.basename(skill.folder) != skill.name:
        return None
    try:
        paths = {name: Path(skill.folder, name) for name in bundle.listing(skill)}
        size = sum(map(os.path.getsize, paths.values()))
        if len(paths) > wire.MAX_RESOURCES_PER_SKILL or size > wire.MAX_TOTAL_SIZE:
            return None
        return SkillCatalog({f"{prefix}/{name}": paths[name].read_bytes() for name in paths})
    except (ValueError, OSError, SksError):
        return None


def _contents(
    catalog: SkillCatalog, uri: str
) -> types.TextResourceContents | types.BlobResourceContents:
    content = catalog.files[unquote(uri.removeprefix("skill://"))]
    mime_type = catalog.resources[uri].mime_type
    if isinstance(content, str):
        return types.TextResourceContents(uri=uri, mime_type=mime_type, text=content)
    blob = base64.b64encode(content).decode()
    return types.BlobResourceContents(uri=uri, mime_type=mime_type, blob=blob)


def _unknown(uri: str) -> MCPError:
    message = f"Unknown resource: {uri}"
    return MCPError(code=types.INVALID_PARAMS, message=message, data={"uri": uri})
