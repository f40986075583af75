"""A client for OpenAI-compatible model APIs. It needs the `ask` extra."""
