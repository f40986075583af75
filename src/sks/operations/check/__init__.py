"""Answers "why didn't my skill load?", and finds what else is wrong with a library."""

from sks.operations.check.report import Report, about, check

__all__ = ["Report", "about", "check"]
