"""Sets up the user's agents in one go, and undoes that.

`apply` connects each agent, installs its hook and the bridge skill, and adopts its skills where
`adoption` finds that this pays. `undo` removes what it added.
"""
