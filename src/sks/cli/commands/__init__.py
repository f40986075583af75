"""The commands, in one module for each panel of `sks --help`."""
