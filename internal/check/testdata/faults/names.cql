CREATE TABLE usage (meter_id bigint, epoch_ms bigint, kwh double, PRIMARY KEY (meter_id, epoch_ms));
CREATE TABLE accounts_by_plan (is_active boolean, plan text, id uuid, PRIMARY KEY ((is_active, plan), id));
CREATE TABLE books_by_author (author text PRIMARY KEY, isbn text, title text);

-- Sound: a length of time is no clock, and this key has the book's code.
CREATE TABLE latencies (host text, duration_ms bigint, share double, PRIMARY KEY (host, duration_ms));
CREATE TABLE books_by_publisher (publisher text, isbn text, title text, PRIMARY KEY (publisher, isbn));
