CREATE TABLE users (id uuid PRIMARY KEY, username text, role_ids set<uuid>, todo map<timestamp, text>, top_scores list<int>);
CREATE TABLE users_by_username (username text PRIMARY KEY, id uuid);
CREATE TABLE users_by_external_id (external_id text PRIMARY KEY, user_id uuid);
CREATE TABLE posts (user_id uuid, post_id timeuuid, title text, PRIMARY KEY (user_id, post_id)) WITH CLUSTERING ORDER BY (post_id DESC);
CREATE TABLE followers (user_id uuid, follower_id uuid, since timestamp, PRIMARY KEY (user_id, follower_id));
CREATE TABLE timeline (user_id uuid, posted_month int, posted_time timeuuid, body text, posted_by text,
    PRIMARY KEY (user_id, posted_month, posted_time));
CREATE TABLE items_by_user (user_id uuid, item_id uuid, title text, PRIMARY KEY (user_id, item_id));
CREATE TABLE users_by_item (item_id uuid, user_id uuid, name text, PRIMARY KEY (item_id, user_id));
SELECT * FROM posts WHERE user_id = ? AND post_id > maxTimeuuid(?) LIMIT 10;
SELECT * FROM users LIMIT 10;
SELECT * FROM users WHERE token(id) > ? AND token(id) <= ?;
