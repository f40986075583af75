"""`sks tidy`: replaces copies of the user's skills with symlinks, and removes broken symlinks."""
