CREATE TYPE note (body text);

CREATE ENTITY regions (id int PRIMARY KEY, name text);
CREATE ENTITY shops (id int PRIMARY KEY, region_id int REFERENCES regions, name text, motto frozen<note>) WITH rows = 100000;
CREATE ENTITY sales (id int PRIMARY KEY, shop_id int REFERENCES shops, day date, amount int) WITH rows = 10000000;

CREATE TABLE plain (id int PRIMARY KEY);

CREATE QUERY sales_of_shop WITH bucket = 'month' AS
    SELECT id, day, amount FROM sales WHERE shop_id = ? ORDER BY day DESC;
CREATE QUERY totals_of_shop AS
    SELECT day, count(*), sum(amount) FROM sales WHERE shop_id = ? GROUP BY day ORDER BY day DESC;
CREATE QUERY sales_of_region WITH layout = 'copy' AS
    SELECT s.id, p.name FROM sales s JOIN shops p ON s.shop_id = p.id JOIN regions r ON p.region_id = r.id
    WHERE r.name = ? ORDER BY s.id;
