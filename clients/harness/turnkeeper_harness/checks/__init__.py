"""Runs a task's check, and runs it again with the protected paths as they were."""
