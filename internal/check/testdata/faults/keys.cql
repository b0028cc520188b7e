-- Each statement on these tables is refused, and some table serves it.
CREATE TABLE shoppers (id uuid PRIMARY KEY, handle text, age int, city text, tags set<text>, traits map<text, int>,
    taste vector<float, 2>, "Home Town" text);
CREATE TABLE shoppers_by_handle (handle text PRIMARY KEY, id uuid, city text);
CREATE TABLE orders (shopper_id uuid, month int, placed timestamp, id uuid, total decimal, note text STATIC,
    PRIMARY KEY ((shopper_id, month), placed, id));

SELECT id, city FROM shoppers WHERE handle = ?;
SELECT handle FROM shoppers WHERE city = 'Lyon' AND age > 30 ORDER BY age DESC LIMIT 5;
SELECT handle FROM shoppers WHERE age > 30;
SELECT handle FROM shoppers ORDER BY age;
SELECT handle FROM shoppers WHERE tags CONTAINS 'new';
SELECT handle FROM shoppers WHERE traits CONTAINS KEY ?;
SELECT handle FROM shoppers WHERE tags = {'new'};
SELECT handle FROM shoppers WHERE traits['height'] = 180;
SELECT handle FROM shoppers ORDER BY taste ANN OF [1, 2] LIMIT 3;
SELECT age FROM shoppers WHERE handle LIKE 'ab%';
SELECT age FROM shoppers WHERE "Home Town" IN ('a', 'b') AND age = '30';
SELECT city, count(*) FROM shoppers GROUP BY city;
SELECT DISTINCT city FROM shoppers;
SELECT total, note FROM orders WHERE shopper_id = ?;
SELECT total FROM orders WHERE placed >= '2024-01-01';
SELECT total FROM orders WHERE shopper_id = ? AND month = ? ORDER BY total DESC;
SELECT total FROM orders WHERE shopper_id = ? AND month = ? ORDER BY placed DESC, id ASC;
SELECT total FROM orders WHERE shopper_id = uuid() AND month IN (1, 2) ORDER BY placed;
SELECT total FROM orders WHERE shopper_id = ? AND month > ? AND placed > ?;
SELECT o.total, s.handle FROM orders o JOIN shoppers s ON o.shopper_id = s.id WHERE s.city = ? ORDER BY o.placed;
SELECT s.age FROM shoppers s WHERE s.id = ?;
UPDATE shoppers SET age = 31 WHERE handle = 'h1';
UPDATE orders SET total = ? WHERE id = ?;
DELETE FROM orders WHERE shopper_id = ? AND placed < ?;
BEGIN BATCH DELETE FROM shoppers WHERE city = 'Lyon' APPLY BATCH;
