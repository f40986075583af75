"""Says which skills a repository or folder offers to others, and what it leaves out.

1. `contents` walks the source, and applies `scan.rule` to each file with a header.
2. `claims` reads what the source says of itself: plugin manifests, locks and submodules.
3. `choosing` picks the skills that come, and `omissions` words what does not.
"""
