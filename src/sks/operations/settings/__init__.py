"""Starts a config file, shows the settings in force, and gives a project trust."""
