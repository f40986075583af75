"""`sks check`: why a skill doesn't load or isn't found, and what else is wrong with it.

`report` runs the rules. Rules for one skill are in `skill_rules`, and for the whole library in
`library_rules`. Security findings come from the `risks` package.
"""
