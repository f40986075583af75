"""The commands that show or change the configuration: `init`, `config` and `trust`."""
