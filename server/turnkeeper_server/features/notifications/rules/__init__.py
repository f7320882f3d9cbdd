"""The decisions, with no I/O and no clock."""
