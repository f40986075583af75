"""All error codes. docs/reference/json.md explains each one.

The fast path may import this only for type checking, because it loads `typing`.
"""

from typing import Literal

ErrorCode = Literal[
    # The request is invalid.
    "usage",
    "invalid_config",
    "invalid_arguments",
    "invalid_description",
    "invalid_keywords",
    "invalid_mode",
    "invalid_path",
    "invalid_server",
    "invalid_source",
    "invalid_tags",
    "missing_skill_id",
    "missing_tags",
    "missing_updates",
    "unknown_agent",
    "unknown_tool",
    # The named thing is missing or ambiguous.
    "skill_not_found",
    "section_not_found",
    "file_not_found",
    "path_not_found",
    "server_not_found",
    "conversation_not_found",
    "no_skills",
    "ambiguous_name",
    # Refused, to prevent data loss or a leak.
    "confirmation_required",
    "untrusted_path",
    "unsafe",
    "skill_exists",
    "already_exists",
    "local_edits",
    "merge_conflict",
    "hash_mismatch",
    "overlap",
    "not_adoptable",
    "not_deletable",
    # A file can't be read or written.
    "file",
    "unreadable",
    "too_large",
    "not_text",
    "damaged_file",
    "newer_format",
    "write_failed",
    "delete_failed",
    "busy",
    # A program, a server or a model failed.
    "invalid_args",
    "not_runnable",
    "exit_code",
    "timeout",
    "editor_failed",
    "missing_extra",
    "model_error",
    "step_limit",
    "server_error",
    "server_disabled",
    "not_loaded",
    # Something on the network failed.
    "network",
    "git",
    "offline",
    "rate_limited",
    "registry_error",
    "malformed_reply",
]
