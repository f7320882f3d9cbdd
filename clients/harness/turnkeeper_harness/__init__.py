"""The harness: a client of the protocol that runs coding agents on this machine.

Start at `harness.py`. Each folder imports only those listed after it.

    worktrees/   a session's git worktree: making it, and landing or discarding its work
    sessions/    what one Turnkeeper session has here: its agent, its folder and its files
    checks/      a task's check, and the second one with the protected paths as they were
    changes/     checkpoints of a folder, and the diffs and undos that are made from them
    acp/         the conversation with one running agent, in the Agent Client Protocol
    agents/      which agents there are, how they differ, and how each is launched
    git/         running git, and reading what it prints
    processes/   starting a command so that nothing that it starts outlives the harness
    sandbox/     keeping a command away from Turnkeeper's own secrets
"""
