"""`sks usage`: counts the loads in agents' transcripts, and tells which skills go unused."""
