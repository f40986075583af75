"""Takes skills out of agents' listings, where each costs context, and goes on serving them.

`request` has the operation. `switching` plans the agents' own switches, and `moving` the moves of
skills' folders. `hazards` and `citations` tell which skills either way would break.
"""
