-- `weight` is what a file counts towards its session's limit.
CREATE TABLE files (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    uri TEXT NOT NULL,
    weight INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (session_id, uri)
);
