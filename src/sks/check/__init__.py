"""`sks check` and `sks eval`: why a skill doesn't load, whether it is found, what else is wrong.

`report` gathers the findings of the other modules. A rule about one skill is in `rules`.
"""
