-- One row: the config for tasks, and the revision of them all.
CREATE TABLE task_book (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    version INTEGER NOT NULL,
    document BLOB NOT NULL
);

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL REFERENCES identities,
    creator TEXT NOT NULL REFERENCES identities,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    archived INTEGER NOT NULL,
    workspace TEXT,
    searchable TEXT NOT NULL,
    due_at INTEGER,
    wake_at INTEGER,
    skipped_at INTEGER,
    updated_at INTEGER NOT NULL,
    document BLOB NOT NULL
);
CREATE INDEX tasks_by_age ON tasks (created_at, id);
CREATE INDEX tasks_by_owner ON tasks (owner, created_at, id);
CREATE INDEX tasks_by_change ON tasks (updated_at);
CREATE INDEX tasks_by_skip ON tasks (skipped_at) WHERE skipped_at IS NOT NULL;
CREATE INDEX tasks_due ON tasks (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_to_wake ON tasks (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE task_bodies (
    task_id TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    body BLOB NOT NULL
);

-- A run that is still settling outlives its task, so it has no foreign key to it.
-- `slot` and `lane` are set while it holds one of `maxConcurrent`, and a workspace.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    task_id TEXT NOT NULL,
    owner TEXT NOT NULL,
    cron_time INTEGER,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    slot INTEGER UNIQUE,
    lane TEXT UNIQUE,
    document BLOB NOT NULL,
    UNIQUE (task_id, cron_time)
);
CREATE UNIQUE INDEX one_run_a_task ON runs (task_id) WHERE slot IS NOT NULL;
CREATE INDEX runs_by_task ON runs (task_id, started_at, id);
CREATE INDEX runs_by_ending ON runs (ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE reports (
    run_id TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    document BLOB NOT NULL
);

-- Runs whose folder on disk hasn't caught up with the database.
CREATE TABLE unfiled_runs (
    run_id TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE
) WITHOUT ROWID;

-- The global webhook's owner is the empty name.
CREATE TABLE webhook_secrets (
    owner TEXT PRIMARY KEY,
    secret TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    host TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    state TEXT NOT NULL,
    next_attempt_at INTEGER,
    document BLOB NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (created_at, id);
CREATE INDEX deliveries_due ON deliveries (next_attempt_at) WHERE next_attempt_at IS NOT NULL;
