-- An auction site: the RUBiS benchmark of Cecchet et al., with the sizes and the bidding
-- mix that Mior et al. used for NoSE (IEEE TKDE, 2017).
-- A comment names each transaction, and its statements share its rate. The rates of the
-- transactions sum to 69.13 a second.

CREATE ENTITY categories (
    id   uuid PRIMARY KEY,
    name text IMMUTABLE BYTES 20
) WITH rows = 50;

CREATE ENTITY regions (
    id   uuid PRIMARY KEY,
    name text IMMUTABLE BYTES 25
) WITH rows = 5;

CREATE ENTITY users (
    id            uuid PRIMARY KEY DEFAULT uuid(),
    region_id     uuid REFERENCES regions IMMUTABLE,
    firstname     text IMMUTABLE BYTES 6,
    lastname      text IMMUTABLE BYTES 7,
    nickname      text IMMUTABLE BYTES 12,
    password      text IMMUTABLE BYTES 15,
    email         text IMMUTABLE BYTES 23,
    rating        bigint,
    balance       double IMMUTABLE,
    creation_date timestamp IMMUTABLE
) WITH rows = 2000;

CREATE ENTITY items (
    id            uuid PRIMARY KEY DEFAULT uuid(),
    seller_id     uuid REFERENCES users IMMUTABLE,
    category_id   uuid REFERENCES categories IMMUTABLE,
    name          text IMMUTABLE BYTES 19,
    description   text IMMUTABLE BYTES 197,
    initial_price double IMMUTABLE,
    quantity      bigint,
    reserve_price double IMMUTABLE,
    buy_now       double IMMUTABLE,
    nb_of_bids    bigint,
    max_bid       double,
    start_date    timestamp IMMUTABLE,
    end_date      timestamp
) WITH rows = 20000;

CREATE ENTITY bids (
    id      uuid PRIMARY KEY DEFAULT uuid(),
    user_id uuid REFERENCES users IMMUTABLE,
    item_id uuid REFERENCES items IMMUTABLE,
    qty     bigint IMMUTABLE,
    bid     double IMMUTABLE,
    date    timestamp IMMUTABLE
) WITH rows = 200000;

CREATE ENTITY comments (
    id           uuid PRIMARY KEY DEFAULT uuid(),
    from_user_id uuid REFERENCES users IMMUTABLE,
    to_user_id   uuid REFERENCES users IMMUTABLE,
    item_id      uuid REFERENCES items IMMUTABLE,
    rating       bigint IMMUTABLE,
    date         timestamp IMMUTABLE,
    comment      text IMMUTABLE BYTES 130
) WITH rows = 100000;

CREATE ENTITY buynows (
    id       uuid PRIMARY KEY DEFAULT uuid(),
    buyer_id uuid REFERENCES users IMMUTABLE,
    item_id  uuid REFERENCES items IMMUTABLE,
    qty      bigint IMMUTABLE,
    date     timestamp IMMUTABLE
) WITH rows = 40000;

-- BrowseCategories
CREATE QUERY browse_categories_login WITH per_second = 7.65 AS
    SELECT nickname, password FROM users WHERE id = ?;
CREATE QUERY browse_categories_list WITH per_second = 7.65 AS
    SELECT id, name FROM categories;

-- ViewBidHistory
CREATE QUERY view_bid_history_item WITH per_second = 1.54 AS
    SELECT name FROM items WHERE id = ?;
CREATE QUERY view_bid_history_bids WITH per_second = 1.54 AS
    SELECT bids.id, bids.qty, bids.bid, bids.date, bids.user_id, users.nickname
    FROM bids JOIN users ON bids.user_id = users.id
    WHERE bids.item_id = ? ORDER BY bids.date;

-- ViewItem
CREATE QUERY view_item_item WITH per_second = 14.17 AS
    SELECT * FROM items WHERE id = ?;
CREATE QUERY view_item_bids WITH per_second = 14.17 AS
    SELECT id, qty, bid, date FROM bids WHERE item_id = ?;

-- SearchItemsByCategory
CREATE QUERY search_items_by_category WITH per_second = 15.94 AS
    SELECT id, name, initial_price, max_bid, nb_of_bids, end_date FROM items
    WHERE category_id = ? AND end_date >= ? LIMIT 25;

-- ViewUserInfo
CREATE QUERY view_user_info_user WITH per_second = 2.48 AS
    SELECT * FROM users WHERE id = ?;
CREATE QUERY view_user_info_comments WITH per_second = 2.48 AS
    SELECT id, rating, date, comment FROM comments WHERE to_user_id = ?;

-- RegisterItem
CREATE QUERY register_item WITH per_second = 0.53 AS
    INSERT INTO items (seller_id, category_id, name, description, initial_price, quantity,
                       reserve_price, buy_now, nb_of_bids, max_bid, start_date, end_date)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- RegisterUser
CREATE QUERY register_user WITH per_second = 1.07 AS
    INSERT INTO users (region_id, firstname, lastname, nickname, password, email, rating, balance, creation_date)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- BuyNow
CREATE QUERY buy_now_user WITH per_second = 1.16 AS
    SELECT nickname FROM users WHERE id = ?;
CREATE QUERY buy_now_item WITH per_second = 1.16 AS
    SELECT * FROM items WHERE id = ?;

-- StoreBuyNow
CREATE QUERY store_buy_now_read WITH per_second = 1.10 AS
    SELECT quantity, nb_of_bids, end_date FROM items WHERE id = ?;
CREATE QUERY store_buy_now_update WITH per_second = 1.10 AS
    UPDATE items SET quantity = ?, nb_of_bids = ?, end_date = ? WHERE id = ?;
CREATE QUERY store_buy_now_insert WITH per_second = 1.10 AS
    INSERT INTO buynows (buyer_id, item_id, qty, date) VALUES (?, ?, ?, ?);

-- PutBid
CREATE QUERY put_bid_login WITH per_second = 5.40 AS
    SELECT nickname, password FROM users WHERE id = ?;
CREATE QUERY put_bid_item WITH per_second = 5.40 AS
    SELECT * FROM items WHERE id = ?;
CREATE QUERY put_bid_bids WITH per_second = 5.40 AS
    SELECT qty, date FROM bids WHERE item_id = ? ORDER BY bid LIMIT 2;

-- StoreBid
CREATE QUERY store_bid_insert WITH per_second = 3.74 AS
    INSERT INTO bids (user_id, item_id, qty, bid, date) VALUES (?, ?, ?, ?, ?);
CREATE QUERY store_bid_read WITH per_second = 3.74 AS
    SELECT nb_of_bids, max_bid FROM items WHERE id = ?;
CREATE QUERY store_bid_update WITH per_second = 3.74 AS
    UPDATE items SET nb_of_bids = ?, max_bid = ? WHERE id = ?;

-- PutComment
CREATE QUERY put_comment_login WITH per_second = 0.46 AS
    SELECT nickname, password FROM users WHERE id = ?;
CREATE QUERY put_comment_item WITH per_second = 0.46 AS
    SELECT * FROM items WHERE id = ?;
CREATE QUERY put_comment_user WITH per_second = 0.46 AS
    SELECT * FROM users WHERE id = ?;

-- StoreComment
CREATE QUERY store_comment_read WITH per_second = 0.45 AS
    SELECT rating FROM users WHERE id = ?;
CREATE QUERY store_comment_update WITH per_second = 0.45 AS
    UPDATE users SET rating = ? WHERE id = ?;
CREATE QUERY store_comment_insert WITH per_second = 0.45 AS
    INSERT INTO comments (from_user_id, to_user_id, item_id, rating, date, comment) VALUES (?, ?, ?, ?, ?, ?);

-- AboutMe
CREATE QUERY about_me_user WITH per_second = 1.71 AS
    SELECT * FROM users WHERE id = ?;
CREATE QUERY about_me_comments WITH per_second = 1.71 AS
    SELECT id, rating, date, comment FROM comments WHERE to_user_id = ?;
CREATE QUERY about_me_commenter WITH per_second = 1.71 AS
    SELECT users.nickname FROM comments JOIN users ON comments.from_user_id = users.id
    WHERE comments.id = ?;
CREATE QUERY about_me_bought WITH per_second = 1.71 AS
    SELECT buynows.id, buynows.qty, buynows.date, buynows.item_id,
           items.name, items.description, items.initial_price, items.quantity, items.reserve_price,
           items.buy_now, items.nb_of_bids, items.max_bid, items.start_date, items.end_date
    FROM buynows JOIN items ON buynows.item_id = items.id
    WHERE buynows.buyer_id = ? AND buynows.date >= ?;
CREATE QUERY about_me_selling WITH per_second = 1.71 AS
    SELECT * FROM items WHERE seller_id = ? AND end_date >= ?;
CREATE QUERY about_me_bid_on WITH per_second = 1.71 AS
    SELECT items.id, items.name, items.description, items.initial_price, items.quantity, items.reserve_price,
           items.buy_now, items.nb_of_bids, items.max_bid, items.start_date, items.end_date
    FROM bids JOIN items ON bids.item_id = items.id
    WHERE bids.user_id = ? AND items.end_date >= ?;

-- SearchItemsByRegion
CREATE QUERY search_items_by_region WITH per_second = 6.34 AS
    SELECT items.id, items.name, items.initial_price, items.max_bid, items.nb_of_bids, items.end_date
    FROM items JOIN users ON items.seller_id = users.id
    WHERE users.region_id = ? AND items.category_id = ? AND items.end_date >= ? LIMIT 25;

-- BrowseRegions
CREATE QUERY browse_regions WITH per_second = 5.39 AS
    SELECT id, name FROM regions;
