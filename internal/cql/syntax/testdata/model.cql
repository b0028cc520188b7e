CREATE ENTITY users (
    id uuid PRIMARY KEY DEFAULT uuid(),
    name text NOT NULL UNIQUE BYTES 12.5,
    team text DISTINCT 2000 LARGEST 5e6 REFERENCES teams IMMUTABLE,
    unique int DEFAULT -1,
    foreign int
) WITH rows = 50000000 AND append_only = true;
CREATE ENTITY ks.seats (room int, n int, PRIMARY KEY (room, n), UNIQUE (n, room), FOREIGN KEY (room, n) REFERENCES plans (a, b));
CREATE QUERY liked WITH per_second = 0.1 AND span = 7d AND layout = 'copy' AS
    SELECT i.*, l.at FROM likes l INNER JOIN items AS i ON l.item = i.id AND shop = i.shop JOIN shops ON shops.id = shop
    WHERE l.who = :who AND i.tags CONTAINS ? AND (l.at, l.item) > ? ORDER BY l.at DESC LIMIT ?;
CREATE QUERY retitle AS UPDATE items SET title = ? WHERE id = ?;
SELECT *, a FROM t;
SELECT a FROM t WHERE t.a = 1
