"""Walks a source, and gives each file with a header its role. No link out of it is followed."""

import os
import re
import shlex
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into, lineage, link_text, relative
from sks.formats import jsonc
from sks.formats.values import list_at, table_at
from sks.skills.header import Header
from sks.skills.scan import ignore, read, rule
from sks.skills.scan.walk import leads_up
from sks.skills.skill import is_markdown, is_skill_md
from sks.skills.source.choosing import Candidate, Role, name_key

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_MAX_POINTER_BYTES = 1024

_MAX_BYTES = 16 << 20
_MANIFEST_FOLDERS = (".claude-plugin", ".codex-plugin", ".cursor-plugin")
_LOCKS = ("skills-lock.json", "skillscripts.lock")
_SUBMODULE_SETTING = re.compile(r"^[ \t]*(path|url)[ \t]*=(.*)", re.MULTILINE | re.IGNORECASE)


class Gap(NamedTuple):
    """Something in a source that does not come."""

    path: str
    kind: str
    """What such things are called, in the plural."""
    message: str
    """What follows the path in a sentence that gives the cause, and the way to get it."""
    bundle: str | None = None
    """The folder of the skill that it belongs to."""


class _Place(NamedTuple):
    path: str
    seen_as: str
    """The path by way of the link that led here."""
    bundle: str | None

    def child(self, name: str) -> "_Place":
        return _Place(os.path.join(self.path, name), os.path.join(self.seen_as, name), self.bundle)


class Contents:
    """What lies at or below `start`, in the source whose folder is `top`."""

    def __init__(
        self, start: str, top: str, max_size: int, wanted: Callable[[str], bool] | None = None
    ) -> None:
        """With `wanted`, only the files that it accepts are read."""
        self.start = start
        self.top = os.path.realpath(top)
        self.gaps: list[Gap] = []
        self._max_size = max_size
        self._wanted = wanted
        self._claims = Claims(start, self.top)
        self._ranked: list[tuple[tuple[object, ...], Candidate]] = []
        self._bundles: set[str] = set()
        self._bundle_around: dict[str, str | None] = {}
        """Each folder that was entered, with the skill's folder that it is or lies in."""
        self._links: deque[_Place] = deque()

        if os.path.isfile(start):
            self._read(_Place(start, start, None))
        else:
            self._walk(_Place(start, start, None))
        while self._links:
            self._follow(self._links.popleft())
        self._note_claims()
        self.candidates = [
            candidate for _, candidate in sorted(self._ranked, key=lambda pair: pair[0])
        ]
        """By name, and within a name the likeliest to be the original first."""

    def _walk(self, first: _Place) -> None:
        waiting = [first]
        while waiting:
            folder = waiting.pop()
            if folder.path not in self._bundle_around:
                waiting += self._enter(folder)

    def _enter(self, folder: _Place) -> list[_Place]:
        """Read a folder's files, and return its subfolders."""
        try:
            entries = {entry.name: entry for entry in os.scandir(folder.path)}
        except OSError as error:
            self._note(folder, "unreadable files", f"can't be read: {error.strerror}.")
            return []
        if folder.path != self.start and ignore.pruned_by_content(folder.path, entries):
            return []
        around = folder.bundle
        if any(map(is_skill_md, entries)):
            self._bundles.add(folder.seen_as)
            folder = folder._replace(bundle=folder.path)
        self._bundle_around[folder.path] = folder.bundle
        subfolders = []
        for name in sorted(entries):
            if ignore.pruned_by_name(name):
                continue
            place = folder.child(name)
            if is_skill_md(name):
                place = place._replace(bundle=around)
            if entries[name].is_symlink():
                self._links.append(place)
            elif entries[name].is_dir():
                subfolders.append(place)
            elif entries[name].is_file():
                self._read(place)
        return subfolders

    def _follow(self, link: _Place) -> None:
        target = os.path.realpath(link.path)
        if not os.path.exists(link.path):
            message = f"is a dead link to {link_text(link.path)}. Fix it in the source."
            self._note(link, "dead links", message)
        elif not is_inside(target, self.top) or ".git" in relative(target, self.top).split("/"):
            self._refuse(link)
        elif os.path.isfile(target):
            if is_skill_md(link.path):
                self._read(link)
            elif not link.bundle and not is_inside(target, self.start):
                self._read(link._replace(path=target))
        elif os.path.isdir(target) and not link.bundle and not leads_up(link.path):
            self._follow_folder(link._replace(path=target))

    def _follow_folder(self, folder: _Place) -> None:
        """Walk a linked folder. One that is known already only gains a second place."""
        if folder.path not in self._bundle_around:
            self._walk(folder)
        elif self._bundle_around[folder.path] == folder.path:
            main = read.skill_file(folder.path)
            if main and os.path.isfile(main) and not os.path.islink(main):
                self._read(folder.child(os.path.basename(main)))

    def _refuse(self, link: _Place) -> None:
        if is_skill_md(link.path):
            # The file is not read, so its folder names it. Installing it is refused, with a reason.
            self._add(link, Header(os.path.basename(os.path.dirname(link.path)), "", {}, None, ""))
        elif not link.bundle and os.path.isdir(link.path):
            message = f"links out of the source. Add {link_text(link.path)} by itself."
            self._note(link, "links out of the source", message)

    def _read(self, file: _Place) -> None:
        if self._wanted and not self._wanted(file.path):
            return
        if (file.bundle or is_skill_md(file.path)) and _is_lfs_pointer(file.path):
            message = (
                "is only a Git LFS pointer. Clone the source, run `git lfs pull`, add the clone."
            )
            self._note(file, "Git LFS pointers", message)
            return
        reading = read.read(file.path, self._max_size)
        if reading.header:
            self._add(file, reading.header)
        elif reading.problems and not self._objection(file, name=""):
            problem = reading.problems[0]
            message = f"is left out. {problem.cause} {problem.remedy}"
            self._note(file, "oversized or unreadable files", message)

    def _add(self, file: _Place, header: Header) -> None:
        role = self._role(file, header)
        candidate = Candidate(header.name, header.description, file.path, role, header.disabled)
        key = name_key(candidate.name)
        rank = (
            key,
            candidate.role,
            not candidate.is_folder,
            not self._claims.is_in_plugin(file.seen_as),
            os.path.islink(file.path),
            rule.distance(file.seen_as, self.start),
            name_key(os.path.basename(candidate.unit)) != key,
            file.seen_as,
        )
        self._ranked.append((rank, candidate))

    def _role(self, file: _Place, header: Header) -> Role:
        if file.path == self.start:
            return Role.ORDINARY
        is_main = is_skill_md(file.path)
        is_declared = is_main and self._claims.declares(file.seen_as)
        is_published = is_declared or (is_main and self._claims.is_in_plugin(file.seen_as))
        objection = None if is_published else self._objection(file, header.name)
        if objection == rule.AGENT_FILE or rule.has_agent_header(file.path, header.values):
            return Role.AGENT_FILE
        if objection:
            return Role.BUNDLED
        if header.internal and not self._is_named_folder(os.path.dirname(file.path)):
            return Role.INTERNAL
        if is_declared:
            return Role.DECLARED
        is_locked = name_key(header.name) in self._claims.borrowed
        if is_locked and rule.is_in_agents_folder(file.path, self.start):
            return Role.BORROWED
        if not is_main and is_markdown(file.path):
            return Role.LOOSE
        if not is_published and rule.is_sample(file.seen_as, header.name, self.start):
            return Role.SAMPLE
        if is_main and self._claims.leaves_out(file.seen_as):
            return Role.UNLISTED
        return Role.ORDINARY

    def _is_named_folder(self, folder: str) -> bool:
        """Tell whether the user named this very folder, as opposed to a whole repository."""
        return folder == self.start and not os.path.exists(os.path.join(folder, ".git"))

    def _objection(self, file: _Place, name: str) -> rule.Objection | None:
        return rule.objection(file.seen_as, name, self.start, self._bundles.__contains__)

    def _note_claims(self) -> None:
        for folder, url in self._claims.submodules():
            is_walked = folder in self._bundle_around
            if is_walked and not os.listdir(folder):
                way = f"`sks add {shlex.quote(url)}` gets its skills"
                if url.startswith("."):
                    way = f"It is at {url}, from the source's URL"
                message = f"is a submodule, which is not fetched. {way}."
                self.gaps.append(Gap(folder, "submodules", message, self._bundle_around[folder]))
        for name, url in self._claims.remote_plugins.items():
            message = f"lists the plugin {name}, which is elsewhere: `sks add {shlex.quote(url)}`."
            self.gaps.append(Gap(self.start, "plugins elsewhere", message))
        for path in self._claims.unreadable:
            self.gaps.append(Gap(path, "unreadable files", "can't be read, so it is not honoured."))

    def _note(self, place: _Place, kind: str, message: str) -> None:
        self.gaps.append(Gap(place.path, kind, message, place.bundle))


def _is_lfs_pointer(path: str) -> bool:
    try:
        if os.path.getsize(path) > _MAX_POINTER_BYTES:
            return False
        with open(path, "rb") as file:
            return file.read(len(_LFS_POINTER)) == _LFS_POINTER
    except OSError:
        return False


# Reads what a source says of itself, in plugin manifests, locks and `.gitmodules`.


class Claims:
    """The claims of the files in one folder. No link out of `top` is followed to read them."""

    def __init__(self, folder: str, top: str) -> None:
        self._top = top
        self.unreadable: list[str] = []
        """The manifests and locks that are there, but can't be used."""
        self.remote_plugins: dict[str, str] = {}
        """Where each plugin is that the marketplace lists, but does not hold."""
        self.borrowed = set(self._locked_names(folder))
        """The keys of the names that a lock lists as installed from elsewhere."""
        self._plugins: set[str] = set()
        self._declared: set[str] = set()
        self._listing_plugins: set[str] = set()
        self._read_plugin(folder)
        for manifests in _MANIFEST_FOLDERS:
            self._read_marketplace(folder, os.path.join(folder, manifests, "marketplace.json"))

    def declares(self, skill_md: str) -> bool:
        """Tell whether a manifest names the skill's folder, or the folder that holds that."""
        folder = os.path.dirname(skill_md)
        return not self._declared.isdisjoint((skill_md, folder, os.path.dirname(folder)))

    def leaves_out(self, skill_md: str) -> bool:
        """Tell whether a skill that no manifest declares lies among those that one lists."""
        above = lineage(os.path.dirname(skill_md))[1:]
        if os.path.dirname(skill_md) in self._plugins:
            return False
        if self.is_in_plugin(skill_md):  # it needs no listing, unless its neighbours have one
            return any(is_inside(path, above[0]) for path in self._declared)
        if self._plugins.isdisjoint(above):
            return bool(self._plugins)  # a marketplace lists the plugins
        is_retired = "deprecated" in relative(skill_md, self._top).lower().split("/")[:-2]
        return is_retired or not self._listing_plugins.isdisjoint(above)

    def is_in_plugin(self, skill_md: str) -> bool:
        """Tell whether it is where a listed plugin keeps its skills without having to say so."""
        folder = os.path.dirname(skill_md)
        plugin, group = os.path.split(os.path.dirname(folder))
        return folder in self._plugins or (group == "skills" and plugin in self._plugins)

    def submodules(self) -> Iterator[tuple[str, str]]:
        """Yield the folder and the URL of each submodule."""
        text = self._text(os.path.join(self._top, ".gitmodules"))
        for section in re.split(r"(?m)^[ \t]*\[", text):
            pairs = _SUBMODULE_SETTING.findall(section)
            settings = {key.lower(): value.strip().strip('"') for key, value in pairs}
            if folder := _joined(self._top, settings.get("path")):
                yield folder, _without_credentials(settings.get("url", "URL"))

    def _locked_names(self, folder: str) -> Iterator[str]:
        for lock in _LOCKS:
            entries = table_at(self._values(os.path.join(folder, lock)), "skills")
            for name, entry in entries.items():
                source = str(table_at(entry).get("source"))
                if source != "." and not source.startswith("./"):
                    yield name_key(name)

    def _read_marketplace(self, folder: str, path: str) -> None:
        marketplace = self._values(path)
        base = _joined(folder, table_at(marketplace, "metadata").get("pluginRoot")) or folder
        for listing in map(table_at, list_at(marketplace, "plugins")):
            source = listing.get("source", ".")
            remote = table_at(source).get("repo") or table_at(source).get("url")
            if remote:
                self.remote_plugins[str(listing.get("name"))] = _without_credentials(str(remote))
            for plugin in filter(None, {_joined(base, source), _joined(folder, source)}):
                self._declare(plugin, listing)
                if plugin not in self._plugins:
                    self._plugins.add(plugin)
                    self._read_plugin(plugin)

    def _read_plugin(self, plugin: str) -> None:
        for manifests in _MANIFEST_FOLDERS:
            if manifest := self._values(os.path.join(plugin, manifests, "plugin.json")):
                self._plugins.add(plugin)
                self._declare(plugin, manifest)

    def _declare(self, plugin: str, manifest: dict[str, Any]) -> None:
        for path in filter(None, (_joined(plugin, text) for text in list_at(manifest, "skills"))):
            self._declared.add(path)
            self._listing_plugins.add(plugin)

    def _values(self, path: str) -> dict[str, Any]:
        text = self._text(path)
        try:
            return jsonc.loads(text) if text else {}
        except (SksError, ValueError, RecursionError):
            self.unreadable.append(path)
            return {}

    def _text(self, path: str) -> str:
        if not os.path.isfile(path) or not leads_into(path, self._top):
            return ""
        try:
            return textfile.read(path, _MAX_BYTES)
        except SksError:
            self.unreadable.append(path)
            return ""


def _joined(folder: str, text: object) -> str | None:
    """Return the path that a setting names, if the setting is a path."""
    if not isinstance(text, str) or not text.isprintable():
        return None
    return os.path.normpath(os.path.join(folder, text))


def _without_credentials(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
