-- All the users of a group, with their details.
-- The table is partitioned by group and sorted by username. One group is huge, so
-- each is spread over hash buckets; with LARGEST 20000 there would be none.

CREATE ENTITY users (
    username   text PRIMARY KEY BYTES 12,
    email      text BYTES 24,
    age        int,
    group_name text BYTES 10 DISTINCT 20000 LARGEST 180000
) WITH rows = 2000000;

CREATE QUERY user_by_username WITH per_second = 500 AS
    SELECT * FROM users WHERE username = ?;

CREATE QUERY members WITH per_second = 50 AS
    SELECT username, email, age FROM users WHERE group_name = ? ORDER BY username;

CREATE QUERY join_group WITH per_second = 1 AS
    UPDATE users SET group_name = ? WHERE username = ?;
