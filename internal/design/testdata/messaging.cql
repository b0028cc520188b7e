-- Chat channels and a mailbox. The figures are ours.
CREATE ENTITY users (id bigint PRIMARY KEY, name text BYTES 12, last_seen timestamp) WITH rows = 20000000;
CREATE ENTITY channels (id bigint PRIMARY KEY, name text) WITH rows = 5000000;
CREATE ENTITY members (
    channel_id bigint REFERENCES channels LARGEST 400000, user_id bigint REFERENCES users LARGEST 500,
    PRIMARY KEY (channel_id, user_id)
) WITH rows = 100000000;
CREATE ENTITY messages (
    channel_id bigint REFERENCES channels LARGEST 3000000, id timeuuid DEFAULT now(),
    author_id bigint REFERENCES users, content text BYTES 120, PRIMARY KEY (channel_id, id)
) WITH rows = 20000000000 AND rows_per_day = 40000000;
CREATE ENTITY emails (
    id timeuuid PRIMARY KEY DEFAULT now(), owner bigint REFERENCES users LARGEST 40000, folder text DISTINCT 8,
    subject text BYTES 50, body text BYTES 8000, is_read boolean
) WITH rows = 2000000000 AND rows_per_day = 2000000;

CREATE QUERY history WITH per_second = 3000 AS
    SELECT m.id, m.content, u.name FROM messages m JOIN users u ON m.author_id = u.id
    WHERE m.channel_id = ? AND m.id < ? ORDER BY m.id DESC LIMIT 50;
CREATE QUERY my_channels WITH per_second = 500 AS
    SELECT c.id, c.name FROM members m JOIN channels c ON m.channel_id = c.id WHERE m.user_id = ?;
CREATE QUERY who_is_here WITH per_second = 50 AS
    SELECT u.name, u.last_seen FROM members m JOIN users u ON m.user_id = u.id WHERE m.channel_id = ? LIMIT 100;
CREATE QUERY folder WITH per_second = 400 AS
    SELECT id, subject, is_read FROM emails WHERE owner = ? AND folder = ? ORDER BY id DESC LIMIT 50;
CREATE QUERY unread WITH per_second = 100 AS
    SELECT folder, count(*) FROM emails WHERE owner = ? AND is_read = false GROUP BY folder;
CREATE QUERY email WITH per_second = 300 AS SELECT * FROM emails WHERE id = ?;
CREATE QUERY send WITH per_second = 460 AS INSERT INTO messages (channel_id, author_id, content) VALUES (?, ?, ?);
CREATE QUERY ping WITH per_second = 2000 AS UPDATE users SET last_seen = ? WHERE id = ?;
CREATE QUERY mark_read WITH per_second = 20 AS UPDATE emails SET is_read = true WHERE id = ?;
