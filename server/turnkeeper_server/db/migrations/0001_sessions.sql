-- These scripts also run on PostgreSQL, respelled by `postgres_sql.py`.
-- A `document` is JSON. The columns beside it repeat what queries and constraints need.
-- A `version` is compared and raised by every write to its row.

CREATE TABLE identities (
    name TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    acts_for TEXT,
    document BLOB NOT NULL
);
CREATE INDEX identities_by_person ON identities (acts_for) WHERE acts_for IS NOT NULL;

CREATE TABLE tokens (
    digest BLOB PRIMARY KEY,
    name TEXT NOT NULL REFERENCES identities,
    generation INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX tokens_by_name ON tokens (name);

CREATE TABLE harnesses (
    name TEXT PRIMARY KEY REFERENCES identities,
    version INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    document BLOB NOT NULL
);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    owner TEXT NOT NULL REFERENCES identities,
    harness TEXT NOT NULL REFERENCES harnesses,
    agent_preset TEXT NOT NULL,
    workspace TEXT,
    of_task INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    wait_reason TEXT,
    in_line_since INTEGER,
    wake_at INTEGER,
    needs_a_person INTEGER NOT NULL,
    document BLOB NOT NULL,
    CHECK (in_line_since IS NULL OR wait_reason IS NOT NULL)
);
CREATE INDEX sessions_by_age ON sessions (created_at, id);
CREATE INDEX sessions_by_workspace ON sessions (workspace, created_at, id);
CREATE INDEX sessions_in_line ON sessions (harness, in_line_since) WHERE in_line_since IS NOT NULL;
CREATE INDEX sessions_in_need ON sessions (created_at, id) WHERE needs_a_person = 1;
CREATE INDEX sessions_to_wake ON sessions (wake_at) WHERE wake_at IS NOT NULL;

-- Every name that can see a session without being an admin.
CREATE TABLE session_readers (
    name TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    PRIMARY KEY (name, created_at, session_id)
) WITHOUT ROWID;
CREATE INDEX session_readers_by_session ON session_readers (session_id);

CREATE TABLE config_options (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    document BLOB NOT NULL
);

-- A slot may outlive its session, so it has no foreign key to it.
CREATE TABLE slots (
    pool TEXT NOT NULL,
    number INTEGER NOT NULL,
    action_id TEXT NOT NULL,
    session_id TEXT,
    straggler INTEGER NOT NULL,
    PRIMARY KEY (pool, number),
    UNIQUE (pool, action_id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX one_turn_a_session ON slots (session_id) WHERE straggler = 0;

CREATE TABLE actions (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    created_at INTEGER NOT NULL,
    turn_ended_at TEXT,
    document BLOB NOT NULL
);
CREATE INDEX actions_by_ending ON actions (turn_ended_at) WHERE turn_ended_at IS NOT NULL;
CREATE INDEX actions_by_session ON actions (session_id, created_at, id);

CREATE TABLE contents (
    action_id TEXT PRIMARY KEY REFERENCES actions ON DELETE CASCADE,
    document BLOB NOT NULL
);

CREATE TABLE log (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq INTEGER NOT NULL CHECK (seq > 0),
    kind TEXT NOT NULL,
    action_id TEXT,
    update_number INTEGER,
    document BLOB NOT NULL,
    PRIMARY KEY (session_id, seq)
);
CREATE INDEX log_turn_starts ON log (session_id, seq) WHERE kind = 'started';

CREATE TABLE answers (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    request_id TEXT NOT NULL,
    document BLOB NOT NULL,
    PRIMARY KEY (session_id, request_id)
);

CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    caller TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    result BLOB NOT NULL,
    expires_at INTEGER
) WITHOUT ROWID;
CREATE INDEX receipts_by_expiry ON receipts (expires_at) WHERE expires_at IS NOT NULL;
