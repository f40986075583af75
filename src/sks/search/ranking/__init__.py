"""Orders the hits of a query."""
