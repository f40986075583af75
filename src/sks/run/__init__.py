"""`sks run`: runs script skills.

`prepare` turns the user's input into a `command`, with an `interpreter`. `foreground` runs it for a
person, and `captured` for a program or a model.
"""
