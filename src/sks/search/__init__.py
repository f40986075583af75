"""Turns a query into hits: the index, and the stages of ranking."""
