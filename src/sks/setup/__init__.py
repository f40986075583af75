"""Gives agents the library, by changing their settings.

`apply` is `sks setup`. Its parts are `mcp_entry`, `hook_entry` and `bridge_skill`, which
`sks connect` installs singly, and `budget`. `adopt` takes single descriptions out of a listing.
"""
