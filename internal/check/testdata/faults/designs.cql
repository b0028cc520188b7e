-- The hotel's published table, which loses one of two bookings under one surname.
CREATE TABLE reservations_by_guest (guest_last_name text, hotel_id text, start_date date, room_number smallint,
    confirm_number text, guest_id uuid,
    PRIMARY KEY ((guest_last_name), hotel_id));

CREATE TABLE orders_by_customer (customer_id uuid, order_date date, order_id uuid, PRIMARY KEY (customer_id, order_date));
CREATE TABLE people (last_name text, first_name text, born date, PRIMARY KEY (last_name, first_name));
CREATE TABLE comments (post_id uuid, created_at timestamp, author text, PRIMARY KEY (post_id, created_at));
CREATE TABLE payments (account_id uuid, paid_on date, amount decimal, PRIMARY KEY (account_id, paid_on));
CREATE TABLE leaderboard (game text, score int, player_id uuid, PRIMARY KEY (game, score));
CREATE TABLE user_transactions (user_id uuid, at timestamp, txn_id uuid, PRIMARY KEY (user_id, at));

CREATE TABLE readings (sensor_id text, taken_at timestamp, value double, PRIMARY KEY (sensor_id, taken_at));
CREATE TABLE messages (channel_id uuid, id timeuuid, body text, PRIMARY KEY (channel_id, id));
CREATE TABLE events (day date, id timeuuid, payload text, PRIMARY KEY (day, id));
CREATE TABLE tasks_by_status (status text, id uuid, title text, PRIMARY KEY (status, id));
CREATE TABLE jobs (done boolean, name text, PRIMARY KEY (done, name));

CREATE TABLE users (id uuid PRIMARY KEY, email text, city text, followers set<uuid>, seen list<timestamp>);
CREATE TABLE badges (user_id text, name text, PRIMARY KEY (user_id, name));
CREATE INDEX ON users (email);
UPDATE users SET seen = seen + ? WHERE id = ?;
SELECT id FROM users WHERE email = ?;
SELECT id FROM users WHERE city = ? ALLOW FILTERING;
SELECT count(*) FROM users;
SELECT email FROM users WHERE id IN ?;
