"""What a skill is and how to find one: headers, bundled files and scanning."""
