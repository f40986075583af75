"""Turns a query into hits: the index, and ranking."""
