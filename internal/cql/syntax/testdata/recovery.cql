CREATE ENTITY a (id int PRIMARY KEY)
CREATE ENTITY b (
	id int PRIMARY KEY
	name text
);
CREATE QUERY q WITH per_second = AS
    SELECT * FROM a;
BEGIN BATCH
    INSERT INTO a (id) VALUES (1;
    INSERT INTO a (id) VALUES (2);
APPLY BATCH;
CREATE FUNCTION f (x int) CALLED ON NULL INPUT RETURNS int LANGUAGE java AS $$ x++; return x; $$;
INSERT INTO a (名前, id) VALUES ('a;b', 1);
INSERT INTO a (name, id) VALUES ('名前 é' 1);
CREATE TABLE c (id int PRIMARY KEY
CREATE TABLE d (id int PRIMARY KEY);;
SELECT * FROM a -- the last statement needs no semicolon
