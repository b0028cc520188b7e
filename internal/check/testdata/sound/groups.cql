CREATE TABLE users_by_username (username text PRIMARY KEY, email text, age int);
CREATE TABLE users_by_email (email text PRIMARY KEY, username text, age int);
CREATE TABLE groups (groupname text, hash_prefix int, username text, email text, PRIMARY KEY ((groupname, hash_prefix), username));
CREATE TABLE group_join_dates (groupname text, joined timeuuid, join_date text, username text,
    PRIMARY KEY ((groupname, join_date), joined)) WITH CLUSTERING ORDER BY (joined DESC);
SELECT * FROM group_join_dates WHERE groupname = ? AND join_date = ? LIMIT ?;
SELECT * FROM groups WHERE groupname = ? AND hash_prefix IN (0, 1, 2, 3);
