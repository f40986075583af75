"""Starts a config file, and gives a project trust."""
