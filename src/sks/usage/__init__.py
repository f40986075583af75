"""`sks usage`: counts skill loads in agents' transcripts, and finds the unused skills."""
