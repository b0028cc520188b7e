-- A user's recent posts.
-- One table serves: partitioned by user, and sorted by time UUID, newest first.

CREATE ENTITY posts (
    username text BYTES 12 DISTINCT 1000000 LARGEST 10000,
    id       timeuuid DEFAULT now(),
    body     text BYTES 200,
    PRIMARY KEY (username, id)
) WITH rows = 100000000 AND rows_per_day = 200000;

CREATE QUERY recent_posts WITH per_second = 1000 AS
    SELECT id, body FROM posts WHERE username = ? ORDER BY id DESC LIMIT 20;

CREATE QUERY publish WITH per_second = 2.5 AS
    INSERT INTO posts (username, body) VALUES (?, ?);
