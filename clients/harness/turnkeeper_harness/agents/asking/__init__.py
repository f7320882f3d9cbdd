"""What it takes, besides a mode, to make each well-known agent ask before it changes anything.

Every one of them lets an allow rule in the person's or the project's settings beat its mode. Each
module here overrides those rules for one process, keeps the refusals, and changes no settings file.
"""
