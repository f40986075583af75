"""Says which skills a repository or folder offers to others, and what it leaves out.

`contents` walks the source, `choosing` picks the skills that come, and `omissions` words the rest.
"""
