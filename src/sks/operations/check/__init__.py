"""Answers "why didn't my skill load?" and "is it found?", and finds what else is wrong."""

from sks.operations.check.evaluation import Evaluation, evaluate
from sks.operations.check.report import Report, about, check

__all__ = ["Evaluation", "Report", "about", "check", "evaluate"]
