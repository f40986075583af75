"""Parsers and format-preserving editors for YAML, JSON, TOML and Markdown."""
