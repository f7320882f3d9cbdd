"""The limits that a client can run into. `hello` reports them."""

import msgspec

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB
MOST_TOKENS = 10**12


class Limits(msgspec.Struct, rename="camel", frozen=True):
    """Sizes are in bytes. A person's limit includes the bots that act for them."""

    queue_entries: int = 50
    """The most waiting and injected entries in one session."""
    queue_bytes: int = 4 * MIB
    """The largest total size of those entries."""
    prompt_bytes: int = MIB
    """The largest prompt, as UTF-8."""
    task_bytes: int = 2 * MIB
    """The largest content of a task, as UTF-8."""
    reply_bytes: int = 256 * KIB
    """The largest reply to a task's run, as UTF-8."""
    attachments: int = 32
    """The most attachments on one prompt."""
    file_bytes: int = 10 * MIB
    """The largest uploaded file."""
    session_file_bytes: int = 256 * MIB
    """The largest total size of one session's uploaded files."""
    frame_bytes: int = 16 * MIB
    """The largest frame. A larger one closes the socket."""
    batch_length: int = 256
    """The most calls in one batch."""
    nesting: int = 64
    """The most levels of JSON nesting in a frame."""
    values_per_frame: int = 1_000_000
    """The most JSON values in a frame."""
    calls_in_flight: int = 256
    """The most changes in flight on one connection. Further calls wait."""
    waits_in_flight: int = 4096
    """The most waiting calls, such as `action.wait`, on one connection."""
    subscriptions: int = 1024
    """The most subscriptions on one connection."""
    connections: int = 20_000
    """The most connections and HTTP requests that are signed in at once."""
    person_connections: int = 10_000
    """The most of those that are one person's."""
    unauthenticated_connections: int = 1024
    """The most connections that haven't signed in yet."""
    event_streams: int = 1024
    """The most open HTTP event streams and waits."""
    person_event_streams: int = 256
    """The most of those that are one person's."""
    person_sessions: int = 200_000
    """The most sessions that one person owns, besides those of their tasks' runs."""
    person_tasks: int = 200_000
    """The most tasks that one person owns."""
    person_stored_bytes: int = 64 * GIB
    """The largest total size of one person's logs, uploaded files and tasks' contents."""
    turn_log_bytes: int = 256 * MIB
    """The size of a turn's log at which the turn is stopped."""
    hello_timeout_ms: int = 10_000
    """How many milliseconds a new connection has to sign in."""
    write_timeout_ms: int = 30_000
    """How many milliseconds a reader may make no progress before it is cut off."""
    unsent_bytes: int = 64 * MIB
    """The most that the server holds unsent for one reader."""
    total_unsent_bytes: int = 256 * MIB
    """The most that the server holds for all connections together, unsent or half received."""
    page_length: int = 1000
    """The most items in a page."""
    page_bytes: int = 4 * MIB
    """The size at which a page of the log, of messages, of tasks or of runs is cut short."""
    update_bytes: int = 2 * MIB
    """The largest update from an agent."""
    updates_per_call: int = 10_000
    """The most updates in one call."""
    open_questions: int = 8
    """The most open questions in one turn."""
    question_bytes: int = 128 * KIB
    """The largest question."""
    config_options_bytes: int = MIB
    """The largest total size of the options that an agent reports."""
    grants: int = 256
    """The most grants on one session."""
    settings: int = 64
    """The most options that may be set on one session."""
    workspaces: int = 1000
    """The most workspaces on one harness."""
    listed_files: int = 100
    """The most files that the `changes` of an action list."""
    diff_files: int = 10_000
    """The most files that a diff lists."""
    patch_bytes: int = 2 * MIB
    """The size at which a diff's patch is cut short."""
    jobs: int = 16
    """The most undos, landings and the like that may wait in one session."""
    notify_targets: int = 10
    """The most places where one person is notified."""


LIMITS = Limits()
