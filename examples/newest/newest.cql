-- The newest members of a group.
-- The table is sorted by join time, newest first. The largest group would outgrow
-- one partition, so it is cut into time buckets: the longest that keep the limits,
-- so that one usually holds all the rows asked for.

CREATE ENTITY users (
    username   text PRIMARY KEY BYTES 12,
    email      text BYTES 24,
    group_name text BYTES 10 DISTINCT 500 LARGEST 1000000,
    joined     timestamp
) WITH rows = 20000000 AND rows_per_day = 40000;

CREATE QUERY user_by_username WITH per_second = 500 AS
    SELECT * FROM users WHERE username = ?;

CREATE QUERY newest_members WITH per_second = 100 AS
    SELECT username, email, joined FROM users WHERE group_name = ? ORDER BY joined DESC LIMIT 10;

CREATE QUERY sign_up WITH per_second = 0.5 AS
    INSERT INTO users (username, email, group_name, joined) VALUES (?, ?, ?, ?);
