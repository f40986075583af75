"""`sks eval`: tests whether each skill is suggested for the prompts that its author listed."""
