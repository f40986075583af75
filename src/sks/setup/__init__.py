"""Connects agents to sks, by editing their settings.

`apply` is `sks setup`. It combines `listing_budget` with `mcp_entry`, `hook_entry` and
`bridge_skill`, which `sks connect` installs one at a time. `adopt` drops single skills'
descriptions from a listing.
"""
