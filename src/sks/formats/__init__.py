"""Reads and edits text formats, without knowing what they are used for."""
