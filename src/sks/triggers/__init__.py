"""`sks triggers`: adds, generates, imports and lists triggers, a skill's example requests."""
