"""What `sks` keeps for the user, and the write lock under which it changes."""
