"""Shows where the settings in force come from."""

from typing import Any, NamedTuple

from sks.library import Library
from sks.skills.config import DEFAULTS


class Layer(NamedTuple):
    name: str
    values: dict[str, Any] | None
    """The settings by key, or None if the layer's file was not read."""
    file: str | None = None


class Settings(NamedTuple):
    layers: list[Layer]
    """The default, global, local and effective settings, in that order."""

    def record(self) -> dict[str, object]:
        return {layer.name: layer.values for layer in self.layers}


def settings(library: Library) -> Settings:
    """Return the defaults, what each config file sets, and what results from them."""
    config = library.config()
    from_files = [
        Layer(name, config.layers.get(name), config.files.get(name)) for name in ("global", "local")
    ]
    effective = config.effective() | {"scan_paths": config.only or config.scan_paths}
    return Settings([Layer("default", dict(DEFAULTS)), *from_files, Layer("effective", effective)])
