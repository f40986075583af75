"""One module for each page, with the `ROUTES` of the page and of its actions."""
