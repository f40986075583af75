"""Installs skills from git repositories, local folders and the skills.sh registry.

The commands are in `add`, `update`, `from_lock` (`sks install`), `npx` (`sks import`), `registry`
(`sks find`) and `preview` (`sks show --remote`). Installing a skill takes these steps:

1. `source` parses the source's name, fetches it, and chooses its skills and files.
2. `placement` works out the skill's folder and its lock entry.
3. `installer` gets consent for its risks, and plans its files, symlinks and entry.

The modules in `state` record what is installed.
"""
