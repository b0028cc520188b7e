-- Every type, and every shape of statement that partita gen tells apart.

CREATE TYPE point (x int, y int);
CREATE TYPE place (name text, at frozen<point>, tags frozen<set<text>>, photo blob);

CREATE ENTITY specimens (
    id int PRIMARY KEY,
    a ascii, big bigint, bytes blob, flag boolean, day date, price decimal, precise double, span duration,
    rough float, address inet, n int, small smallint, words text, clock time, moment timestamp,
    tick timeuuid, tiny tinyint, token_id uuid, huge varint,
    numbers list<int>, tags set<text>, scores map<text, int>, fixed frozen<list<text>>,
    by_blob map<blob, text>, by_point map<frozen<point>, frozen<list<blob>>>,
    nested list<frozen<map<int, frozen<set<timeuuid>>>>>,
    pair tuple<int, text, tuple<boolean>>, home place, visited frozen<place>,
    embedding vector<float, 3>, labels vector<text, 2>
);

-- Someone who can sign in.
CREATE ENTITY users (
    id      uuid PRIMARY KEY DEFAULT uuid(),
    name    text NOT NULL,
    email   text UNIQUE,
    bio     text,
    credits int DEFAULT 10,
    joined  timestamp IMMUTABLE DEFAULT toTimestamp(now())
);

CREATE ENTITY posts (
    id     timeuuid PRIMARY KEY DEFAULT now(),
    author uuid REFERENCES users,
    rank   int,
    tags   set<text>
);

CREATE ENTITY sessions (secret text PRIMARY KEY, user_id uuid) WITH default_time_to_live = 3600 AND append_only = true;

CREATE TABLE readings (sensor text, at int, unit text STATIC, value double, PRIMARY KEY (sensor, at));
CREATE TABLE hits (page text PRIMARY KEY, n counter);

-- Signing in starts here.
CREATE QUERY user_by_email AS SELECT * FROM users WHERE email = ?;
CREATE QUERY names_of AS SELECT name FROM users WHERE id IN ?;
CREATE QUERY sign_up AS INSERT INTO users (name, email) VALUES (?, ?);
CREATE QUERY spend AS UPDATE users SET credits = credits - :amount WHERE id = ? IF credits >= :amount;
CREATE QUERY swap_bio AS UPDATE users SET bio = ? WHERE id = ? IF bio = ?;

CREATE QUERY posts_by AS SELECT * FROM posts WHERE author = ? ORDER BY rank;
CREATE QUERY posts_ranked AS
    SELECT p.id, u.id, u.name, p.rank FROM posts p JOIN users u ON p.author = u.id
    WHERE p.author = ? AND p.rank >= ? AND p.rank < ? ORDER BY p.rank LIMIT ?;
CREATE QUERY author_of AS SELECT u.* FROM posts JOIN users u ON posts.author = u.id WHERE posts.id = ?;
CREATE QUERY post_in_full AS SELECT*FROM users JOIN posts p ON p.author = users.id WHERE p.id = ?;
CREATE QUERY best_post AS SELECT * FROM posts WHERE author = ? ORDER BY rank DESC LIMIT 1;
CREATE QUERY post_totals AS SELECT count(*), max(rank) FROM posts WHERE author = ?;
CREATE QUERY posts_tagged AS SELECT id FROM posts WHERE tags CONTAINS ?;

CREATE QUERY readings_of AS SELECT * FROM readings WHERE sensor = ?;
CREATE QUERY readings_since AS SELECT * FROM readings WHERE sensor = ? AND at >= ?;
CREATE QUERY latest_times AS SELECT at FROM readings WHERE sensor IN ? ORDER BY at DESC;
CREATE QUERY reading_as_json AS SELECT JSON at, value FROM readings WHERE sensor = ? AND at = ?;
CREATE QUERY set_unit AS UPDATE readings SET unit = ? WHERE sensor = ?;
CREATE QUERY record_once AS INSERT INTO readings (sensor, at, value) VALUES (?, ?, ?) IF NOT EXISTS USING TTL ?;
CREATE QUERY hit AS UPDATE hits SET n = n + ? WHERE page = ?;
