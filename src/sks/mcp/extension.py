"""The MCP skills extension. Each skill is loaded alone, on demand, so none fails another."""

import asyncio
import base64
import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from mcp import MCPError, types
from mcp.extensions.skills import types as wire
from mcp.extensions.skills.catalog import SkillCatalog
from mcp.extensions.skills.server import Skills
from mcp.server import Server

from sks.base.errors import SksError
from sks.library import Library, lookup
from sks.library.catalog import served
from sks.skills import bundle
from sks.skills.skill import Skill

_PAGE = 200


class Extension:
    """A skill's URI is `skill://NAME/…`; one that is shadowed has `_N/` before its name."""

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
        server.add_request_handler(
            "resources/list", types.PaginatedRequestParams, self.list_resources
        )
        server.add_request_handler(
            "resources/read", types.ReadResourceRequestParams, self.read_resource
        )
        server.add_request_handler(
            "resources/templates/list", types.PaginatedRequestParams, self.list_templates
        )

    async def list_skills(
        self, _: object, params: wire.ListSkillsRequestParams
    ) -> wire.ListSkillsResult:
        entries, cursor = await asyncio.to_thread(self._page, params.cursor)
        return wire.ListSkillsResult(skills=entries, next_cursor=cursor)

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
        """Empty, since clients load this list into context. `skills/list` names every file."""
        return types.ListResourcesResult(resources=[])

    async def list_templates(self, _: object, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        catalog = await asyncio.to_thread(self._holding, uri := params.uri)
        if uri not in catalog.resources:
            raise _unknown(uri)
        content, mime_type = (
            catalog.files[unquote(uri.removeprefix("skill://"))],
            catalog.resources[uri].mime_type,
        )
        if isinstance(content, str):
            return types.ReadResourceResult(
                contents=[types.TextResourceContents(uri=uri, mime_type=mime_type, text=content)]
            )
        blob = base64.b64encode(content).decode()
        return types.ReadResourceResult(
            contents=[types.BlobResourceContents(uri=uri, mime_type=mime_type, blob=blob)]
        )

    def _page(self, cursor: str | None) -> tuple[list[wire.Skill], str | None]:
        """The cursor is the last name given out, so that a change between pages skips nothing."""
        skills = served(self.library.skills(thorough=not cursor))
        names = sorted({it.name for it in skills if it.folder and it.name > (cursor or "")})
        entries = [
            catalog.skills[f"skill://{prefix}/SKILL.md"]
            for name in names[:_PAGE]
            for prefix, catalog in _catalogs(lookup.named(skills, name))
        ]
        return entries, names[_PAGE - 1] if len(names) > _PAGE else None

    def _holding(self, uri: str) -> SkillCatalog:
        first, second, *_ = [*uri.removeprefix("skill://").split("/"), ""]
        for thorough in (False, True):
            skills = self.library.skills(thorough=thorough)
            for prefix, catalog in _catalogs(
                served(lookup.named(skills, second if first[:1] == "_" else first))
            ):
                if f"{uri}/".startswith(f"skill://{prefix}/"):
                    return catalog
        raise _unknown(uri)


def _catalogs(namesakes: list[Skill]) -> Iterator[tuple[str, SkillCatalog]]:
    """Those that conform, each with the start of its URIs."""
    for number, skill in enumerate(namesakes, 1):
        if not skill.folder or os.path.basename(skill.folder) != skill.name:
            continue
        prefix = skill.name if number == 1 else f"_{number}/{skill.name}"
        try:
            names = bundle.listing(skill)
            size = sum(os.path.getsize(os.path.join(skill.folder, name)) for name in names)
            if len(names) > wire.MAX_RESOURCES_PER_SKILL or size > wire.MAX_TOTAL_SIZE:
                continue
            catalog = SkillCatalog({f"{prefix}/{name}": bundle.read(skill, name) for name in names})
        except (ValueError, OSError, SksError):
            continue
        entry = catalog.skills.get(f"skill://{prefix}/SKILL.md")
        if entry and entry.frontmatter.get("disable-model-invocation") is not True:
            yield prefix, catalog


def _unknown(uri: str) -> MCPError:
    return MCPError(
        code=types.INVALID_PARAMS, message=f"Unknown resource: {uri}", data={"uri": uri}
    )
