"""Runs script skills."""
