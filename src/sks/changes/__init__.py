"""Changes files safely. Every command that writes goes through this package.

An operation adds `steps` to a `plan`. `execute.py` gets `consent` and passes the steps to `jobs`,
which applies all or none of them. Whatever is removed or replaced goes to the `trash`.
"""
