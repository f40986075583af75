"""Everything that a user can do, as functions that take plain values and return typed results."""
