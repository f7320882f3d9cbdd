"""Checkpoints of a session's folder, and the diffs and undos that are made from them."""
