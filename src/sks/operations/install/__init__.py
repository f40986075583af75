"""Brings in skills from git repositories, other folders and the skills.sh registry.

The operations are in `add`, `reproduce`, `drift`, `update`, `preview`, `registry` and `importing`.
A skill that is installed passes through these modules in turn:

1. `sources` reads how its source was named, and `git` fetches that.
2. `choice` says which of its skills come, by the rule in `skills/source`, and
   `ignored` which files stay behind.
3. `placement` works out its place and its lock entry, and `vet` whether it is safe.
4. `installer` decides what must be written, and asks for consent.
5. `batch` writes the files and the lock, and `outcome` reports what happened.
"""
