"""Skills as people really save them, of which each agent skips some."""

from pathlib import Path


def _plain(name: str, more: str = "", description: str = "Does a job") -> str:
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nBody.\n"


_TEXTS = {
    "plain": _plain("NAME"),
    "bom": "\ufeff" + _plain("NAME"),
    "crlf": _plain("NAME").replace("\n", "\r\n"),
    "colon": _plain("NAME", description="Does a job: well"),
    "blank-first": "\n" + _plain("NAME"),
    "comment-first": "<!-- Mine -->\n" + _plain("NAME"),
    "spaced-fence": _plain("NAME").replace("---\n", "--- \n"),
    "dotted-end": _plain("NAME").replace("---\nBody", "...\nBody"),
    "no-name": "---\ndescription: Does a job\n---\nBody.\n",
    "no-description": "---\nname: NAME\n---\nBody.\n",
    "no-header": "Just a body.\n",
    "unclosed": "---\nname: NAME\ndescription: Does a job\n\nBody.\n",
    "upper-keys": "---\nName: NAME\nDescription: Does a job\n---\nBody.\n",
    "bad-yaml": _plain("NAME", "tags: [one\n"),
    "tab": _plain("NAME", "metadata:\n\tkey: value\n"),
    "key-twice": _plain("NAME", "description: Again\n"),
    "long-description": _plain("NAME", description="Does a job. " * 120),
    "long-name-" + "x" * 64: _plain("NAME"),
    "under_score": _plain("NAME"),
    "Upper": _plain("NAME"),
    "number-description": _plain("NAME", description="42"),
    "list-description": _plain("NAME", description="[one, two]"),
    "folded": _plain("NAME", description=">\n  Does a\n  job"),
    "list-metadata": _plain("NAME", "metadata: [one]\n"),
    "hint": _plain("NAME", "argument-hint: [one] [two]\n"),
    "list-hint": _plain("NAME", "argument-hint: [one]\nallowed-tools: [Read]\n"),
    "long-compatibility": _plain("NAME", f"compatibility: {'Linux ' * 100}\n"),
    "number-keys": _plain("NAME", "version: 1.0\nlicense: 3\nmetadata:\n  year: 2020\n"),
    "odd-flags": _plain("NAME", "user-invocable: maybe\nallowed-tools: {a: b}\n"),
    "café": _plain("NAME"),
    "paths": _plain("NAME", "paths: ['*.rs']\n"),
    "no-body": _plain("NAME").removesuffix("Body.\n"),
}


def write_to(folder: Path, prefix: str) -> set[str]:
    """Write the skills, and return their names."""
    names = set()

    def write(
        kind: str, relative: str = "{}/SKILL.md", text: str = "", encoding: str = "utf-8"
    ) -> Path:
        name = f"{prefix}-{kind}"
        names.add(name)
        path = folder / relative.format(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((text or _plain("NAME")).replace("NAME", name).encode(encoding))
        return path

    for kind, text in _TEXTS.items():
        write(kind, text=text)
    write("utf16", encoding="utf-16")
    write("latin1", text=_plain("NAME") + "Café\n", encoding="latin-1")
    write("lower-file", "{}/skill.md")
    write("nested", "group/{}/SKILL.md")
    write("five-deep", "a/b/c/d/{}/SKILL.md")
    write("deep", "a/b/c/d/e/f/g/{}/SKILL.md")
    write("hidden", ".{}/SKILL.md")
    write("in-hidden", ".group/{}/SKILL.md")
    write("in-skill", f"{prefix}-plain/{{}}/SKILL.md")
    write("other-folder", "{}-folder/SKILL.md")
    write("loose", "{}.md")
    stowed = write("stowed", "../stow/{}/SKILL.md")
    (folder / stowed.parent.name).mkdir()
    (folder / stowed.parent.name / "SKILL.md").symlink_to(stowed.resolve())
    linked = write("linked", "../stow/{}/SKILL.md").parent
    (folder / linked.name).symlink_to(linked.resolve())
    return names
