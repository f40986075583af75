"""Sets up the user's agents in one go, and undoes that.

`apply` gives each agent a way to the skills that it lacks, and `budget` shortens its listing where
that is safe. `undo` removes what they added.
"""
