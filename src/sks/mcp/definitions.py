"""Puts tools and their replies into the shapes of the protocol."""

import json

from mcp import types
from pydantic import BaseModel

from sks.formats.tool_schema import Tool, lean_schema


def _hints(
    *, reads: bool = False, destroys: bool = False, repeats: bool = False, outside: bool = False
) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=reads,
        destructive_hint=destroys,
        idempotent_hint=reads or repeats,
        open_world_hint=outside,
    )


_ONLY_READS = _hints(reads=True)
_ANNOTATIONS = {
    "create_new_skill": _hints(),
    "update_tags": _hints(destroys=True, repeats=True),
    "delete_existing_skill": _hints(destroys=True),
    "search_skills_online": _hints(reads=True, outside=True),
    "fetch_skill_content": _hints(reads=True, outside=True),
    "run_skill": _hints(destroys=True, outside=True),
    "mcp_session": _hints(repeats=True, outside=True),
    "mcp_call": _hints(destroys=True, outside=True),
}


def definition_of(tool: Tool) -> types.Tool:
    """Return the tool as `tools/list` has it."""
    output_schema = None
    if tool.returns is not types.CallToolResult:
        # A failure has only ok, error and message, and clients check that against the schema too.
        output_schema = lean_schema(tool.returns.model_json_schema())
        output_schema.pop("required", None)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        output_schema=output_schema,
        annotations=_ANNOTATIONS.get(tool.name, _ONLY_READS),
    )


def result_of(reply: BaseModel) -> types.CallToolResult:
    """Return a reply as `tools/call` has it. Of another server's, only the content is passed on."""
    if isinstance(reply, types.CallToolResult):
        return types.CallToolResult(
            content=reply.content,
            structured_content=reply.structured_content,
            is_error=reply.is_error,
        )
    fields = reply.model_dump(exclude_none=True)
    compact = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    text = compact.encode(errors="replace").decode()  # file names can hold lone surrogates
    data = json.loads(text)
    failed = data.get("ok") is False and data.get("error") != "confirmation_required"
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=data, is_error=failed
    )
