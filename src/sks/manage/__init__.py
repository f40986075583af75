"""Changes a library: writes, moves and removes skills, without ever losing a file."""
