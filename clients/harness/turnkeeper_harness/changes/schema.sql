-- Paths are bytes. A version is packed as in versions.py, and is NULL where a path has nothing.

-- Each content is kept once, compressed, whichever folders hold it.
CREATE TABLE IF NOT EXISTS contents (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);

CREATE TABLE IF NOT EXISTS folders (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE);

-- These two hold each folder's latest checkpoint.
CREATE TABLE IF NOT EXISTS directories (
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,
    summary BLOB NOT NULL,
    PRIMARY KEY (folder, path)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS entries (
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    directory BLOB NOT NULL,
    name BLOB NOT NULL,
    stamp INTEGER,
    version BLOB NOT NULL,
    PRIMARY KEY (folder, directory, name)
) WITHOUT ROWID;

-- What each checkpoint replaced. An earlier checkpoint is a position in here, called a mark.
CREATE TABLE IF NOT EXISTS history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    path BLOB NOT NULL,
    before BLOB
);
CREATE INDEX IF NOT EXISTS history_by_folder ON history (folder, id);

-- Turns and undos. Those that are open are the journal of what a kill may have cut off.
CREATE TABLE IF NOT EXISTS actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL,
    folder BLOB NOT NULL,
    process TEXT NOT NULL,
    is_undo INTEGER NOT NULL,
    state TEXT NOT NULL,
    began_ns INTEGER NOT NULL,
    ended_ns INTEGER,
    mark INTEGER,
    overlapped INTEGER NOT NULL,
    error TEXT,
    was_cut_off INTEGER NOT NULL,
    in_total INTEGER NOT NULL,
    answer BLOB
);
CREATE INDEX IF NOT EXISTS actions_by_session ON actions (session, number);
CREATE INDEX IF NOT EXISTS open_actions ON actions (number) WHERE state = 'open';

-- The owner is an action's id, or a session's id for its total.
CREATE TABLE IF NOT EXISTS edits (
    owner TEXT NOT NULL,
    path BLOB NOT NULL,
    before BLOB,
    after BLOB,
    PRIMARY KEY (owner, path)
) WITHOUT ROWID;
