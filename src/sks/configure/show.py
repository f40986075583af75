"""`sks config`: the effective settings, and the file that each comes from."""

from typing import Any, NamedTuple

from sks.config.settings import DEFAULTS
from sks.library import Library


class Layer(NamedTuple):
    name: str
    values: dict[str, Any] | None
    """None if the layer's file was not read."""
    file: str | None = None


class SettingsReport(NamedTuple):
    layers: list[Layer]
    """The default, global, local and effective settings, in that order."""

    def record(self) -> dict[str, object]:
        return {layer.name: layer.values for layer in self.layers}


def report_settings(library: Library) -> SettingsReport:
    """Return the defaults, what each config file sets, and what results from them."""
    config = library.config()
    from_files = [
        Layer(name, config.layers.get(name), config.files.get(name)) for name in ("global", "local")
    ]
    effective = config.get_effective_values() | {
        "scan_paths": config.explicit_paths or config.scan_paths
    }
    return SettingsReport(
        [Layer("default", dict(DEFAULTS)), *from_files, Layer("effective", effective)]
    )
