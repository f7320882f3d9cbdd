-- While a node is sending it, no other sends to its host.
ALTER TABLE deliveries ADD COLUMN leased_until INTEGER;
CREATE INDEX deliveries_leased ON deliveries (leased_until) WHERE leased_until IS NOT NULL;

CREATE TABLE audit (
    id TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    name TEXT NOT NULL,
    method TEXT NOT NULL,
    subject TEXT,
    document BLOB NOT NULL
);
CREATE INDEX audit_by_age ON audit (created_at, id);

-- The rest is how nodes on PostgreSQL keep in step. A backup leaves it out.

CREATE TABLE nodes (
    id TEXT PRIMARY KEY,
    started_at INTEGER NOT NULL,
    seen_at INTEGER NOT NULL
);

-- The number of the last commit. A sequence would hand out numbers that commit out of order.
CREATE TABLE feed_head (
    number INTEGER NOT NULL
);
INSERT INTO feed_head VALUES (0);

-- What each recent commit changed.
CREATE TABLE feed (
    number INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    document BLOB NOT NULL
);
