"""The MCP skills extension. Each skill is loaded on demand, so a broken one affects no other."""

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

from sks.agent_view.agent_library import AgentLibrary
from sks.base.errors import SksError
from sks.library import lookup
from sks.skills import bundle
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill
from sks.usage import loads_via_sks

_PAGE_SIZE = 200


class _Published(NamedTuple):
    """One skill's files, as the SDK serves them."""

    prefix: str
    """The part of its URIs after `skill://`."""
    catalog: SkillCatalog


class SkillsExtension:
    """Serves skills by URI.

    A URI is `skill://NAME/…`. A shadowed skill has `_N/` before its name.
    """

    def __init__(self, library: AgentLibrary) -> None:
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
        return await asyncio.to_thread(self._paginate_skills, params.cursor)

    async def get_skill(self, _: object, params: wire.GetSkillRequestParams) -> wire.GetSkillResult:
        catalog = await asyncio.to_thread(self._load_skill_resources, params.uri)
        if params.uri not in catalog.skills:
            raise _unknown_resource_error(params.uri)
        return wire.GetSkillResult(skill=catalog.skills[params.uri])

    async def read_directory(
        self, _: object, params: wire.ReadResourceDirectoryRequestParams
    ) -> wire.ReadResourceDirectoryResult:
        catalog = await asyncio.to_thread(self._load_skill_resources, params.uri)
        if params.uri not in catalog.directories:
            raise _unknown_resource_error(params.uri)
        return wire.ReadResourceDirectoryResult(resources=list(catalog.directories[params.uri]))

    async def list_resources(self, _: object, params: object) -> types.ListResourcesResult:
        """List nothing, because clients load this into context. `skills/list` has every file."""
        return types.ListResourcesResult(resources=[])

    async def list_templates(self, _: object, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        catalog = await asyncio.to_thread(self._load_skill_resources, params.uri)
        if params.uri not in catalog.resources:
            raise _unknown_resource_error(params.uri)
        loads_via_sks.record_load(_parse_skill_name(params.uri))
        return types.ReadResourceResult(contents=[_read_resource_contents(catalog, params.uri)])

    def _paginate_skills(self, cursor: str | None) -> wire.ListSkillsResult:
        """The cursor is the last name returned, so a changed library skips nothing."""
        skills = self.library.list_offered_skills(self.library.skills(thorough=not cursor))
        last_given = cursor or ""
        names = sorted({skill.name for skill in skills if skill.folder and skill.name > last_given})
        listed = []
        for name in names[:_PAGE_SIZE]:
            for published in _publish_conforming_skills(lookup.find_by_name(skills, name)):
                listed.append(published.catalog.skills[f"skill://{published.prefix}/SKILL.md"])
        next_cursor = names[_PAGE_SIZE - 1] if len(names) > _PAGE_SIZE else None
        return wire.ListSkillsResult(skills=listed, next_cursor=next_cursor)

    def _load_skill_resources(self, uri: str) -> SkillCatalog:
        for thorough in (False, True):
            same_name = lookup.find_by_name(
                self.library.skills(thorough=thorough), _parse_skill_name(uri)
            )
            for published in _publish_conforming_skills(
                self.library.list_offered_skills(same_name)
            ):
                if f"{uri}/".startswith(f"skill://{published.prefix}/"):
                    return published.catalog
        raise _unknown_resource_error(uri)


def _parse_skill_name(uri: str) -> str:
    name, _, rest = uri.removeprefix("skill://").partition("/")
    if name.startswith("_"):
        name, _, rest = rest.partition("/")
    return name


def _publish_conforming_skills(same_name: list[Skill]) -> Iterator[_Published]:
    """Yield the skills with one name that conform to the extension."""
    for number, skill in enumerate(same_name, 1):
        prefix = skill.name if number == 1 else f"_{number}/{skill.name}"
        catalog = _build_catalog(skill, prefix)
        if catalog is None:
            continue
        listed = catalog.skills.get(f"skill://{prefix}/SKILL.md")
        if listed and not _is_disabled_now(skill):
            yield _Published(prefix, catalog)


def _is_disabled_now(skill: Skill) -> bool:
    """Check the file itself, which may be newer than the index."""
    try:
        return SkillDocument.read(skill).header.disabled
    except SksError:
        return True


def _build_catalog(skill: Skill, prefix: str) -> SkillCatalog | None:
    """Return the skill's files, or None if the extension can't serve them."""
    if not skill.folder or os.path.basename(skill.folder) != skill.name:
        return None
    try:
        paths = {name: Path(skill.folder, name) for name in bundle.list_files(skill)}
        size = sum(map(os.path.getsize, paths.values()))
        if len(paths) > wire.MAX_RESOURCES_PER_SKILL or size > wire.MAX_TOTAL_SIZE:
            return None
        return SkillCatalog({f"{prefix}/{name}": paths[name].read_bytes() for name in paths})
    except (ValueError, OSError, SksError):
        return None


def _read_resource_contents(
    catalog: SkillCatalog, uri: str
) -> types.TextResourceContents | types.BlobResourceContents:
    content = catalog.files[unquote(uri.removeprefix("skill://"))]
    mime_type = catalog.resources[uri].mime_type
    if isinstance(content, str):
        return types.TextResourceContents(uri=uri, mime_type=mime_type, text=content)
    blob = base64.b64encode(content).decode()
    return types.BlobResourceContents(uri=uri, mime_type=mime_type, blob=blob)


def _unknown_resource_error(uri: str) -> MCPError:
    message = f"Unknown resource: {uri}"
    return MCPError(code=types.INVALID_PARAMS, message=message, data={"uri": uri})
