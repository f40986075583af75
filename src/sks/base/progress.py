"""The type of the callback through which a front end shows how far a long loop has got."""

from collections.abc import Callable, Iterable
from typing import Any

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""It gets the loop's items, their number and a label, and returns the same items."""
