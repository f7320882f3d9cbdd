-- A restore suspends every token, until an admin reinstates it.
ALTER TABLE tokens ADD COLUMN suspended INTEGER NOT NULL DEFAULT 0;

-- Its newest failed run or skipped time has been neither mended nor dismissed.
ALTER TABLE tasks ADD COLUMN needs_a_person INTEGER NOT NULL DEFAULT 0;
UPDATE tasks SET needs_a_person = 1 WHERE archived = 0 AND (
    (
        SELECT json_extract(CAST(runs.document AS TEXT), '$.result') FROM runs
        WHERE task_id = tasks.id
            AND json_extract(CAST(runs.document AS TEXT), '$.result') != 'stopped'
        ORDER BY started_at DESC, runs.id DESC LIMIT 1
    ) != 'done'
    OR skipped_at > coalesce((SELECT max(started_at) FROM runs WHERE task_id = tasks.id), 0)
);
CREATE INDEX tasks_in_need ON tasks (updated_at) WHERE needs_a_person = 1;

ALTER TABLE deliveries ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX deliveries_in_need ON deliveries (created_at)
    WHERE state != 'delivered' AND dismissed = 0;

-- So that counting tasks reads no document.
CREATE INDEX tasks_to_count ON tasks (archived, owner, status, workspace);

-- A secret that was replaced goes on signing, beside the new one, until this time.
ALTER TABLE webhook_secrets ADD COLUMN previous TEXT;
ALTER TABLE webhook_secrets ADD COLUMN previous_until INTEGER;

-- Those besides its owner and its creator who have changed it, one to a line.
ALTER TABLE tasks ADD COLUMN editors TEXT NOT NULL DEFAULT '';

-- Whether a session has a worktree of its own, and what has become of the work there.
ALTER TABLE sessions ADD COLUMN isolated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN landing TEXT;
CREATE INDEX sessions_by_landing ON sessions (landing, created_at, id) WHERE landing IS NOT NULL;

-- A job has its `harness` until it ends. Then one that a call asked for has its `outcome`.
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    harness TEXT,
    outcome BLOB
);
CREATE INDEX jobs_by_session ON jobs (session_id);
CREATE INDEX open_jobs ON jobs (harness) WHERE harness IS NOT NULL;

-- The quota of an agent on a harness, and any usage limit that its work waits for.
CREATE TABLE agent_states (
    harness TEXT NOT NULL REFERENCES harnesses,
    agent TEXT NOT NULL,
    document BLOB NOT NULL,
    PRIMARY KEY (harness, agent)
) WITHOUT ROWID;

-- A place where a person is told. Its document holds the secret URL, and what waits to be sent.
CREATE TABLE notify_targets (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    due_at INTEGER,
    document BLOB NOT NULL
);
CREATE INDEX notify_targets_by_owner ON notify_targets (owner, id);
CREATE INDEX notify_targets_due ON notify_targets (due_at) WHERE due_at IS NOT NULL;

-- Those with whom a task is shared. The task's document has their levels.
CREATE TABLE task_grants (
    name TEXT NOT NULL,
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    PRIMARY KEY (name, task_id)
) WITHOUT ROWID;
CREATE INDEX task_grants_by_task ON task_grants (task_id);

-- The size of a session's log up to and including this entry. Of older entries, only those that
-- are looked at get it: the last, and the start of the last turn.
ALTER TABLE log ADD COLUMN running_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE log SET running_bytes = whole.bytes FROM (
    SELECT session_id, sum(length(document)) AS bytes, max(seq) AS last_entry,
        max(CASE WHEN kind = 'started' THEN seq END) AS last_start
    FROM log GROUP BY session_id
) AS whole WHERE log.session_id = whole.session_id AND seq IN (last_entry, last_start);

-- What counts towards each person's limits. A log counts in whole blocks of 64 KiB.
CREATE TABLE holdings (
    owner TEXT PRIMARY KEY,
    sessions INTEGER NOT NULL,
    tasks INTEGER NOT NULL,
    stored_bytes INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO holdings SELECT owner, sum(sessions), sum(tasks), sum(bytes) FROM (
    SELECT owner, 1 - of_task AS sessions, 0 AS tasks,
        coalesce((SELECT max(running_bytes) FROM log WHERE session_id = id), 0) / 65536 * 65536
        + coalesce((SELECT sum(weight) FROM files WHERE session_id = id), 0) AS bytes
    FROM sessions
    UNION ALL SELECT owner, 0, 1, length(body) FROM tasks JOIN task_bodies ON task_id = id
) AS parts GROUP BY owner;

-- Nobody can see a deleted session. Its rows go a few at a time, and its own last.
ALTER TABLE sessions ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX deleted_sessions ON sessions (id) WHERE deleted = 1;

-- Slots are shared out fairly among those who own the sessions.
ALTER TABLE slots ADD COLUMN owner TEXT;
UPDATE slots SET owner = (SELECT owner FROM sessions WHERE id = session_id) WHERE straggler = 0;

-- The index for searching is made from the logs, so a backup leaves it out.
-- A session is indexed through this entry of its log. `version` is its row's, once it has caught up.
CREATE TABLE search_progress (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    version INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    title BLOB NOT NULL
) WITHOUT ROWID;

-- A piece of a title, a prompt, a reply or a list of paths. `words` are those that find it.
CREATE TABLE search_entries (
    -- on SQLite
    id INTEGER PRIMARY KEY,
    -- on PostgreSQL
    id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    vector tsvector GENERATED ALWAYS AS (array_to_tsvector(string_to_array(words, ' '))) STORED,
    -- on both
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    source TEXT NOT NULL,
    piece INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    body BLOB NOT NULL,
    words TEXT NOT NULL,
    UNIQUE (session_id, source, piece)
);
-- on SQLite
CREATE VIRTUAL TABLE search_index USING fts5(
    words, content = search_entries, content_rowid = id, tokenize = ascii, detail = none, columnsize = 0
);
CREATE VIRTUAL TABLE search_words USING fts5vocab(search_index, instance);
CREATE TRIGGER index_entry AFTER INSERT ON search_entries BEGIN
    INSERT INTO search_index (rowid, words) VALUES (new.id, new.words);
END;
CREATE TRIGGER unindex_entry AFTER DELETE ON search_entries BEGIN
    INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.id, old.words);
END;
-- on PostgreSQL
CREATE INDEX search_index ON search_entries USING gin (vector);
-- on both

-- A receipt's id is a UUID's 16 bytes. Rows are appended, so a random id touches only a small index.
-- on SQLite
CREATE TABLE new_receipts (
    id BLOB NOT NULL PRIMARY KEY,
    caller TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    result BLOB NOT NULL,
    expires_at INTEGER
);
INSERT INTO new_receipts
    SELECT unhex(replace(id, '-', '')), caller, fingerprint, result, expires_at FROM receipts;
DROP TABLE receipts;
ALTER TABLE new_receipts RENAME TO receipts;
CREATE INDEX receipts_by_expiry ON receipts (expires_at) WHERE expires_at IS NOT NULL;
-- on PostgreSQL
ALTER TABLE receipts ALTER id TYPE BLOB USING unhex(replace(id, '-', ''));
-- on both

-- A prompt is stored only in the log. Its receipt points to the entry that queued it. It has a row
-- in `actions` once there is more to say, and that points to any edits of its text and attachments.
ALTER TABLE receipts ADD COLUMN log_id TEXT;
ALTER TABLE receipts ADD COLUMN log_seq INTEGER;
UPDATE receipts SET log_id = session_id, log_seq = seq FROM log
    WHERE kind = 'action' AND id = unhex(replace(action_id, '-', ''));
ALTER TABLE actions ADD COLUMN text_seq INTEGER;
ALTER TABLE actions ADD COLUMN attachments_seq INTEGER;
UPDATE actions SET text_seq = latest.text_seq, attachments_seq = latest.attachments_seq FROM (
    SELECT action_id, max(seq) AS text_seq, max(CASE
        WHEN json_extract(CAST(document AS TEXT), '$.attachments') IS NOT NULL THEN seq
    END) AS attachments_seq
    FROM log WHERE kind = 'edit' GROUP BY action_id
) AS latest WHERE id = action_id;
DROP TABLE contents;

-- What each turn has used. It refers to no other row, because it outlasts its session and its task.
-- A cost or a count of tokens is NULL if the agent reported none.
CREATE TABLE usage (
    action_id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    run_id TEXT,
    person TEXT NOT NULL,
    owner TEXT NOT NULL,
    task TEXT,
    workspace TEXT,
    agent TEXT NOT NULL,
    used_at INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    cost_usd DOUBLE PRECISION,
    tokens INTEGER
);
CREATE INDEX usage_by_time ON usage (used_at);

-- What the log entries of a finished turn fold into. `seq` is the turn's start, and `end_seq` its
-- end. A session's are stored in order, without gaps. They are made from the logs, so a backup
-- leaves them out.
CREATE TABLE folds (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    end_seq INTEGER NOT NULL,
    document BLOB NOT NULL,
    PRIMARY KEY (session_id, seq)
);

-- One of its latest runs is in review, and hasn't been landed or discarded.
ALTER TABLE tasks ADD COLUMN in_review INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tasks_in_review ON tasks (created_at, id) WHERE in_review = 1;

-- on PostgreSQL
-- Locks the feed's head, adds an entry, and returns the entries after `seen`, the new one without
-- its document. In a function each statement has a new snapshot, so this is one round trip.
CREATE OR REPLACE FUNCTION append_to_feed(entry BLOB, seen INTEGER)
RETURNS TABLE (number INTEGER, document BLOB) SET lock_timeout = 0 LANGUAGE plpgsql AS $$
DECLARE head INTEGER;
BEGIN
    UPDATE feed_head SET number = feed_head.number + 1 RETURNING feed_head.number INTO head;
    RETURN QUERY SELECT feed.number, feed.document FROM feed WHERE feed.number > seen ORDER BY 1;
    INSERT INTO feed VALUES (head, extract(epoch FROM clock_timestamp()) * 1000, entry);
    RETURN QUERY SELECT head, NULL::BLOB;
END $$;
-- on both
