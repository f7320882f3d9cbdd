"""The folder whose files become tasks."""
