"""What each agent sees: the skills that it lists itself, and those that sks offers it."""
