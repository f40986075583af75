"""`sks hook`, which an agent runs at session start and on each prompt. It begins in `respond`."""
