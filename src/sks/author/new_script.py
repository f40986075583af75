"""Builds a new script with a header, from scratch or from an imported script."""

import os
import re

from sks.author.draft import Draft, MainFile, validate_description
from sks.author.script_header import HeaderInserter
from sks.base import textfile
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.skills import header, languages
from sks.skills.languages import Language

_SCRIPT_NAME = re.compile(r"\w[\w-]*")


def build_script(draft: Draft, original: bytes | None) -> MainFile:
    """`original` is the content of the file to import, if any."""
    from_file = draft.from_file or ""
    code = original or b""
    stem, extension = os.path.splitext(os.path.basename(from_file))
    text = textfile.decode(code)
    language = _choose_language(draft, first_line=text.partition("\n")[0])
    old, _ = header.parse_header(text, from_file)
    old_name = old.name if old else "_".join(stem.split())
    old_description = old.description if old else ""

    name = draft.name or old_name
    if not _SCRIPT_NAME.fullmatch(name):
        raise UsageError(
            Message(
                "{name!r} is not a valid script name. Use letters, digits, _ and -.", name=name
            ),
            "invalid_path",
        )
    if not from_file:
        extension = language.extensions[0]
    main = MainFile(name, name + extension, code)
    description = validate_description(draft.description or old_description)
    if old:
        return main.with_header_values(description, draft.tags)
    if original is None and language.opening:
        code = f"{language.opening}\n".encode()
    insertion = HeaderInserter(main.file_name, code, language)
    return main._replace(data=insertion.insert_exact(name, description, draft.tags).data)


def _choose_language(draft: Draft, first_line: str) -> Language:
    language: Language | None
    if draft.language:
        language = languages.get_by_name(draft.language)
    else:
        language = languages.from_extension(draft.from_file or "") or languages.from_shebang(
            first_line
        )
    if language is None:
        raise UsageError(
            Message(
                "The script's language is missing or unknown. Give --lang one of: {languages}.",
                languages=", ".join(languages.LANGUAGES),
            )
        )
    return language
