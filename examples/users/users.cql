-- Accounts, read in full by username or by email.
-- Rows are small and seldom change, so each query gets a whole copy and takes one
-- read. With wide rows that are often rewritten, or with layout = 'lookup', the
-- second table holds only the key, and its query takes two.

CREATE ENTITY users (
    username text PRIMARY KEY BYTES 12,
    email    text UNIQUE BYTES 24,
    age      int,
    bio      text BYTES 200
) WITH rows = 10000000 AND rows_per_day = 10000;

CREATE QUERY user_by_username WITH per_second = 1000 AS
    SELECT * FROM users WHERE username = ?;

CREATE QUERY user_by_email WITH per_second = 200 AS
    SELECT * FROM users WHERE email = ?;

CREATE QUERY sign_up WITH per_second = 0.12 AS
    INSERT INTO users (username, email, age, bio) VALUES (?, ?, ?, ?) IF NOT EXISTS;

CREATE QUERY edit_bio WITH per_second = 1 AS
    UPDATE users SET bio = ? WHERE username = ?;
