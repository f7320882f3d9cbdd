"""The `turnkeeper` command.

Start at `command_group.py`. Each folder imports only those listed after it.

    commands/     one module for each command
    editor/       the ACP agent behind `turnkeeper acp`
    hosting/      running a server or a harness, and looking after its data
    inputs/       what people type: shared options, times and answers
    output/       what people read: queues, tasks and transcripts
    connection/   finding the server, connecting to it, and looking up names on it
"""
