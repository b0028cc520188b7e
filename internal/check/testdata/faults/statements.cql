CREATE TABLE t (p text, c int, v int, l list<int>, PRIMARY KEY (p, c));
CREATE TABLE hits (p int PRIMARY KEY, n counter);

-- Refused only when they run.
INSERT INTO t (p, c) VALUES (null, 1);
INSERT INTO t (p, c) VALUES ('', 1);
INSERT INTO t (p, c, v) VALUES (?, null, ?);
INSERT INTO t (p, c) VALUES ('a', 1) USING TTL -1;
INSERT INTO t JSON '{"p": "a"}';
SELECT v FROM t WHERE p = ? LIMIT 0;
SELECT v FROM t WHERE p = 'a' AND c = null;
DELETE v FROM t WHERE p = ? AND c > ?;
UPDATE t SET v = 1 WHERE p IN ? AND c = 1 IF EXISTS;
INSERT INTO t (p, c, l) VALUES ('a', 1, [1]);
UPDATE t SET l[5] = 1 WHERE p = 'a' AND c = 1;
BEGIN BATCH
    INSERT INTO t (p, c) VALUES ('a', 1) IF NOT EXISTS;
    INSERT INTO t (p, c) VALUES ('b', 1);
APPLY BATCH;

-- Accepted, whatever made-up values would do.
UPDATE t SET v = 1 / (? - 1) WHERE p = ? AND c = blobAsInt(?);
UPDATE t SET l[?] = 1 WHERE p = ? AND c = ?;
SELECT v FROM t WHERE p = ? AND v > 1 ALLOW FILTERING;

-- Mistakes that no table mends.
SELECT vv FROM t WHERE p = 'a';
SELECT * FROM tt;
SELECT * FROM t WHERE p = 'a' OR p = 'b';
SELECT * FROM t WHERE p = 'a' AND c != 1;
INSERT INTO t (p, v) VALUES ('a', 1);
UPDATE hits SET n = 1 WHERE p = 1;
CREATE TABLE t (p int PRIMARY KEY);
CREATE TABLE broken (p set<int> PRIMARY KEY);
SELECT * FROM broken;
ALTER TABLE t DROP v;
SELECT v FROM t WHERE p = 'a';

-- Features that are off by default.
CREATE MATERIALIZED VIEW t_by_c AS SELECT p, c FROM t WHERE c IS NOT NULL AND p IS NOT NULL PRIMARY KEY (c, p);
DROP MATERIALIZED VIEW IF EXISTS t_by_c;
DROP MATERIALIZED VIEW t_by_c;
CREATE FUNCTION twice(a int) RETURNS NULL ON NULL INPUT RETURNS int LANGUAGE java AS 'return 2 * a;';
DROP FUNCTION IF EXISTS twice;
CREATE TABLE masked (p int PRIMARY KEY, v text MASKED WITH DEFAULT);

-- Cassandra has these, and the engine does not.
CREATE TABLE legacy (p int PRIMARY KEY, v 'org.apache.cassandra.db.marshal.EmptyType');
SELECT v FROM legacy WHERE p = 1;
SELECT * FROM system.compaction_history;
