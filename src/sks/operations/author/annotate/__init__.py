"""Gives plain scripts a header where they lie. `apply.annotate` is the operation."""
