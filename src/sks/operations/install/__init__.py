"""Brings in skills from git repositories, other folders and the skills.sh registry."""
