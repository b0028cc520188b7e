-- A dealer's catalogue, searched by any one attribute or by all five.
-- Each attribute gets a table, cut into hash buckets where one value is common.

CREATE ENTITY vehicles (
    id         timeuuid PRIMARY KEY DEFAULT now(),
    name       text BYTES 24,
    brand      text BYTES 8  DISTINCT 50  LARGEST 20000,
    model      text BYTES 8  DISTINCT 900 LARGEST 4000,
    body_type  text BYTES 7  DISTINCT 8   LARGEST 70000,
    trim       text BYTES 6,
    year       int           DISTINCT 30  LARGEST 10000,
    color      text BYTES 6  DISTINCT 16  LARGEST 50000,
    wheel_size float,
    date_built date
) WITH rows = 200000;

CREATE QUERY vehicle_by_id WITH per_second = 200 AS
    SELECT * FROM vehicles WHERE id = ?;

CREATE QUERY vehicles_of_color WITH per_second = 1 AS
    SELECT * FROM vehicles WHERE color = ?;

CREATE QUERY vehicles_of_body_type WITH per_second = 1 AS
    SELECT * FROM vehicles WHERE body_type = ?;

CREATE QUERY vehicles_of_year WITH per_second = 1 AS
    SELECT * FROM vehicles WHERE year = ?;

CREATE QUERY vehicles_of_model WITH per_second = 5 AS
    SELECT * FROM vehicles WHERE model = ?;

CREATE QUERY vehicles_of_brand WITH per_second = 2 AS
    SELECT * FROM vehicles WHERE brand = ?;

CREATE QUERY vehicles_matching WITH per_second = 20 AS
    SELECT * FROM vehicles WHERE color = ? AND body_type = ? AND year = ? AND model = ? AND brand = ?;

CREATE QUERY wheel_size_per_brand WITH per_second = 0.01 AS
    SELECT brand, count(*) AS vehicles, avg(wheel_size) AS mean_wheel_size FROM vehicles GROUP BY brand;

CREATE QUERY add_vehicle WITH per_second = 0.1 AS
    INSERT INTO vehicles (name, brand, model, body_type, trim, year, color, wheel_size, date_built)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

CREATE QUERY repaint WITH per_second = 0.01 AS
    UPDATE vehicles SET color = ? WHERE id = ?;
