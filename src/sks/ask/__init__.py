"""`sks ask` and the web chat: a model carries out a request with skills. It needs the `ask` extra.

A front end creates a `conversation.Conversation`, and displays the `events` that it streams. The
web page uses `chats.ChatManager`, which answers in the background.
"""
