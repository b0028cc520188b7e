-- Users like items: a many-to-many relationship, read from both sides.
-- Four tables serve. Only an item's title and a user's name are copied, because
-- those are all that the lists show.

CREATE ENTITY users (
    id    uuid PRIMARY KEY DEFAULT uuid(),
    name  text BYTES 16,
    email text BYTES 24
) WITH rows = 1000000;

CREATE ENTITY items (
    id          uuid PRIMARY KEY DEFAULT uuid(),
    title       text BYTES 40,
    description text BYTES 1000
) WITH rows = 200000;

CREATE ENTITY likes (
    user_id  uuid REFERENCES users LARGEST 2000,
    item_id  uuid REFERENCES items LARGEST 20000,
    liked_at timestamp,
    PRIMARY KEY (user_id, item_id)
) WITH rows = 20000000;

CREATE QUERY user_by_id WITH per_second = 300 AS
    SELECT * FROM users WHERE id = ?;

CREATE QUERY item_by_id WITH per_second = 600 AS
    SELECT * FROM items WHERE id = ?;

CREATE QUERY items_liked_by WITH per_second = 200 AS
    SELECT i.id, i.title FROM likes l JOIN items i ON l.item_id = i.id WHERE l.user_id = ?;

CREATE QUERY users_who_like WITH per_second = 100 AS
    SELECT u.id, u.name FROM likes l JOIN users u ON l.user_id = u.id WHERE l.item_id = ?;

CREATE QUERY add_like WITH per_second = 20 AS
    INSERT INTO likes (user_id, item_id, liked_at) VALUES (?, ?, ?);

CREATE QUERY retitle_item WITH per_second = 0.05 AS
    UPDATE items SET title = ? WHERE id = ?;

CREATE QUERY edit_description WITH per_second = 2 AS
    UPDATE items SET description = ? WHERE id = ?;
