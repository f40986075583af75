"""Prepares skills for display: one skill's text and details, filtered lists, and exports."""
