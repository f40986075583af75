"""The pages. Each module has the `ROUTES` of one page and of its actions."""
