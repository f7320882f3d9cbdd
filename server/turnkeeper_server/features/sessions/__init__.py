"""A session's queue: its rules, what they store, and who hears of it."""
