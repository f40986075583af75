"""Parses and fetches a source (a repository or folder), and finds the skills in it."""
