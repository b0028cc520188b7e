-- Time series and logs that arrive fast and expire. The figures are ours.
CREATE ENTITY sources (id text PRIMARY KEY, site text DISTINCT 200 LARGEST 40) WITH rows = 5000;
CREATE ENTITY points (
    source text REFERENCES sources, metric text DISTINCT 20 LARGEST 650000000, at timestamp, value double,
    PRIMARY KEY (source, metric, at)
) WITH rows_per_day = 432000000 AND default_time_to_live = 2592000 AND append_only = true;
CREATE ENTITY logs (
    id timeuuid PRIMARY KEY DEFAULT now(), source text REFERENCES sources, level text DISTINCT 4, message text BYTES 300
) WITH rows_per_day = 260000000 AND default_time_to_live = 604800 AND append_only = true;

CREATE QUERY series WITH per_second = 200 AND span = 6h AS
    SELECT at, value FROM points WHERE source = ? AND metric = ? AND at >= ? AND at < ?;
CREATE QUERY several WITH per_second = 20 AND span = 1h AS
    SELECT metric, max(value) FROM points WHERE source = ? AND metric IN ? AND at >= ? AND at < ? GROUP BY metric;
CREATE QUERY at_site WITH per_second = 1 AND span = 10m AS
    SELECT p.source, p.at, p.value FROM points p JOIN sources s ON p.source = s.id
    WHERE s.site = ? AND p.metric = ? AND p.at >= ? AND p.at < ?;
CREATE QUERY tail WITH per_second = 20 AS SELECT * FROM logs WHERE source = ? ORDER BY id DESC LIMIT 100;
CREATE QUERY at_level WITH per_second = 1 AS SELECT * FROM logs WHERE level = ? ORDER BY id DESC LIMIT 100;
