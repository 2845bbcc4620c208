-- Version 1. The columns that hold JSON hold the types of batch.rs.

-- `baseline` once the first scan is in, and `claim`.
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- By their BLAKE3.
CREATE TABLE bodies (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

-- The work tree as of the last batch.
CREATE TABLE files (path TEXT PRIMARY KEY, version TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- An id is never used twice, not even after a reset.
CREATE TABLE batches (id INTEGER PRIMARY KEY AUTOINCREMENT, author TEXT, batch TEXT NOT NULL) STRICT;

-- A note outlives its batch, so it has its own copy of the lines and of the author.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time_ms INTEGER NOT NULL,
    recipient TEXT,
    note TEXT NOT NULL,
    offered INTEGER NOT NULL DEFAULT 0,
    acknowledged_ms INTEGER
) STRICT;
