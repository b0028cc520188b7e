CREATE TABLE orders_by_id (order_id text PRIMARY KEY, order_status text, user_id text, item_ids list<text>);
CREATE TABLE orders_by_user (user_id text, order_timestamp timestamp, order_id text, order_total decimal,
    PRIMARY KEY ((user_id), order_timestamp, order_id));
CREATE TABLE order_lines (order_id text, item_name text, item_id text, quantity int, PRIMARY KEY ((order_id), item_name, item_id));
CREATE TABLE order_status_history_by_id (order_id text, status_timestamp timestamp, order_status text, PRIMARY KEY ((order_id), status_timestamp));
CREATE TABLE orders_by_status (status text, day date, shard int, order_id text, PRIMARY KEY ((status, day, shard), order_id));
CREATE INDEX ON order_lines (quantity) USING 'sai';
SELECT * FROM order_lines WHERE order_id = ? AND quantity > 2;
INSERT INTO orders_by_id JSON ?;
UPDATE orders_by_id SET order_status = fromJson(?) WHERE order_id = ? IF EXISTS;
