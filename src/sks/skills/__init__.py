"""What a skill is and where skills are: settings, agents, scanning, headers and bundles."""
