"""Diffs, undo and landing. A harness does the work, and this feature asks for it."""
