"""Settings, scan roots, and which outside paths a project is trusted with."""
