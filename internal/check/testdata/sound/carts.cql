CREATE TABLE carts_by_user (user_id text, cart_name text, cart_id uuid, cart_is_active boolean, user_email text STATIC,
    PRIMARY KEY ((user_id), cart_name, cart_id));
CREATE TABLE items_by_id (id text PRIMARY KEY, name text, price decimal);
CREATE TABLE items_by_cart (cart_id uuid, timestamp timestamp, item_id text, quantity int, subtotal decimal STATIC,
    PRIMARY KEY ((cart_id), timestamp, item_id));
CREATE TABLE cart (cart_id uuid, item_name text, quantity int, PRIMARY KEY (cart_id, item_name));
BEGIN BATCH
    UPDATE carts_by_user SET cart_is_active = false WHERE user_id = 'u1' AND cart_name = ? AND cart_id = ? IF cart_is_active = true;
    UPDATE carts_by_user SET cart_is_active = true WHERE user_id = ? AND cart_name = ? AND cart_id = ?;
APPLY BATCH;
