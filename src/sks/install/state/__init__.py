"""What is installed: the folders, lock files, receipts and agents' symlinks."""
