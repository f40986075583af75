"""Brings in skills from git repositories, other folders and the skills.sh registry.

The commands are in `add`, `update`, `from_lock` (`sks install`), `npx_import`, `registry` (`find`)
and `preview` (`show --remote`). A skill that is installed passes through these modules in turn:

1. `sources` reads how its source was named, and `fetch` gets that.
2. `choice` says which of its skills come, and `skill_files` which of their files.
3. `placement` works out its place and its lock entry.
4. `installer` asks for consent to its risks, and plans its files, links and entry.
"""
