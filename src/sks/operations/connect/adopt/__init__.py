"""Takes skills out of agents' listings, where each costs context, and goes on serving them.

`switching` does that by the agent's own switches, and `moving` by moving the skills' folders.
"""
