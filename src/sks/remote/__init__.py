"""Skills from elsewhere: git repositories, other folders, and the skills.sh registry."""
