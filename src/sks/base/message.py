"""Messages for people, kept as a template and its values so that they can be translated."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Self


class Message(str):
    """English text that remembers its template: `Message("{name} is disabled.", name="pdf")`.

    Use it like any string. `+` and f-strings return a plain string, which can't be translated, so
    combine messages with `join`, or pass one as a value of another.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: object) -> Self:
        message = super().__new__(cls, template.format(**values))
        message.template, message.values = template, values
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return deserialize, (serialize(self),)


class StatusMessage(Message):
    """A routine notice, such as "Refreshed the index". Web pages show this in their own way."""


def verbatim(text: str) -> Message:
    """Wrap text that we did not write and can't translate, such as another program's error."""
    return Message("{text}", text=text)


def sanitize(message: Message, clean: Callable[[str], str]) -> Message:
    """Apply `clean`, such as masking secrets, to the text.

    The result can still be translated if cleaning each value gives the same text. It doesn't if
    `clean` truncates the message, for example.
    """
    cleaned = clean(message)
    with_clean_values = clean_values(message, clean)
    return with_clean_values if with_clean_values == cleaned else verbatim(cleaned)


def join(parts: Iterable[str], separator: str = " ") -> Message:
    """Join the parts that are not empty."""
    values = {f"part{number}": part for number, part in enumerate(filter(None, parts))}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def translate(value: Any, gettext: Callable[[str], str]) -> Any:
    """Translate a message and the messages nested in it. Other values are returned unchanged."""
    text = unwrap_error(value)
    if not isinstance(text, Message) or not text:  # gettext("") is the catalog's metadata
        return text
    values = {name: translate(inner, gettext) for name, inner in text.values.items()}
    return gettext(text.template).format(**values)


def serialize(value: object) -> Any:
    """Convert a message to built-in types, which the cache can store."""
    text = unwrap_error(value)
    if not isinstance(text, Message):
        return text if isinstance(text, int | float) else str(text)
    return text.template, {name: serialize(inner) for name, inner in text.values.items()}


def deserialize(stored: Any) -> Any:
    if not isinstance(stored, tuple):
        return stored
    template, values = stored
    return Message(template, **{name: deserialize(inner) for name, inner in values.items()})


def unwrap_error(value: object) -> Any:
    """Return the message of an error that was raised with one. Other values pass through."""
    if isinstance(value, Exception) and value.args and isinstance(value.args[0], Message):
        return value.args[0]
    return value


def clean_values(message: Message, clean: Callable[[str], str]) -> Message:
    """Like `sanitize`, but leave the template's own words, so it can always be translated."""

    def clean_value(value: object) -> object:
        if isinstance(value, Message):
            return clean_values(value, clean)
        return value if isinstance(value, int | float) else clean(str(value))

    values = {name: clean_value(value) for name, value in message.values.items()}
    return Message(message.template, **values)
