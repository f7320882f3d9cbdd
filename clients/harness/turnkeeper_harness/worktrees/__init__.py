"""A session's git worktree: making it, and committing, landing, publishing or discarding its work.

Start at `service.py`. Whatever changes a project's repository or files is done by `worker/`, inside
the job's sandbox, because an agent may have written the configuration and the links found there.
"""
