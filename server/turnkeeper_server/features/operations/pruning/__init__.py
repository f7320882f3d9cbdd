"""Shows what takes room on the disks, and removes what is old and holds no work."""
