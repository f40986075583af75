"""Scans skills for dangerous content. `sks check` reports it, and `sks add` asks about it."""
