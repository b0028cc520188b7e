CREATE KEYSPACE shop WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3, 'west': 2} AND durable_writes = false;
CREATE TYPE shop.point (x float, y float);
CREATE TYPE shop.address ("Street" text, spot frozen<point>, phones list<text>);
CREATE TYPE shop."Odd" ("select" int);
CREATE TABLE shop.orders (
    region text, day date, placed timeuuid, line int,
    owner text STATIC, notes map<text, int>, total decimal, gone frozen<point>, again set<int>,
    ship frozen<address>, pair tuple<int, list<point>>, taste vector<float, 3>, odd frozen<"Odd">,
    PRIMARY KEY ((region, day), placed, line)
) WITH id = 5a1c395e-b41f-11e5-9f22-ba0be0483c18 AND CLUSTERING ORDER BY (placed DESC)
  AND comment = 'it''s kept' AND default_time_to_live = 60
  AND compaction = {'class': 'LeveledCompactionStrategy'} AND speculative_retry = 'min(50ms,99.50percentile)';
ALTER TABLE shop.orders DROP (gone, again) USING TIMESTAMP 1000;
ALTER TABLE shop.orders ADD again set<int>;
CREATE INDEX ON shop.orders (keys(notes));
CREATE INDEX by_owner ON shop.orders (owner) USING 'sai' WITH OPTIONS = {'case_sensitive': false};
CREATE TABLE shop.visits (page text PRIMARY KEY, n counter) WITH id = 5a1c395e-b41f-11e5-9f22-ba0be0483c19;
