-- Shopping carts and orders, after two of DataStax's data-modelling examples. There are no figures.
CREATE ENTITY users (id text PRIMARY KEY, name text, email text UNIQUE);
CREATE ENTITY items (id text PRIMARY KEY, name text, description text, price decimal);
CREATE ENTITY carts (id uuid PRIMARY KEY, user_id text REFERENCES users, name text, active boolean);
CREATE ENTITY cart_items (
    cart_id uuid REFERENCES carts, item_id text REFERENCES items, added timestamp, quantity int,
    PRIMARY KEY (cart_id, item_id)
);
CREATE ENTITY orders (id text PRIMARY KEY, user_id text REFERENCES users, placed timestamp, status text, total decimal);
CREATE ENTITY order_lines (
    order_id text REFERENCES orders, item_id text REFERENCES items, quantity int, PRIMARY KEY (order_id, item_id)
);

CREATE QUERY carts_of_user AS SELECT id, name, active FROM carts WHERE user_id = ? ORDER BY name;
CREATE QUERY active_cart AS SELECT id, name FROM carts WHERE user_id = ? AND active = true;
CREATE QUERY item AS SELECT * FROM items WHERE id = ?;
CREATE QUERY items_named AS SELECT * FROM items WHERE name = ?;
CREATE QUERY cart_contents AS
    SELECT i.id, i.name, i.price, c.quantity FROM cart_items c JOIN items i ON c.item_id = i.id
    WHERE c.cart_id = ? ORDER BY c.added DESC;
CREATE QUERY orders_of_user AS SELECT * FROM orders WHERE user_id = ? ORDER BY placed DESC;
CREATE QUERY orders_in_status AS SELECT id, placed FROM orders WHERE status = ? ORDER BY placed LIMIT 100;
CREATE QUERY order_details AS
    SELECT o.status, o.total, i.name, l.quantity FROM orders o
    JOIN order_lines l ON l.order_id = o.id JOIN items i ON i.id = l.item_id WHERE o.id = ? ORDER BY i.name;
CREATE QUERY orders_with_item AS
    SELECT o.id, o.placed FROM order_lines l JOIN orders o ON l.order_id = o.id
    WHERE o.user_id = ? AND l.item_id = ? ORDER BY o.placed DESC;
CREATE QUERY add_to_cart AS INSERT INTO cart_items (cart_id, item_id, added, quantity) VALUES (?, ?, ?, ?);
CREATE QUERY set_status AS UPDATE orders SET status = ? WHERE id = ?;
