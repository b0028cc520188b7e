-- One query for each thing that the report can say.

CREATE ENTITY authors (id int PRIMARY KEY, name text UNIQUE BYTES 20, country text) WITH rows = 10000;

CREATE ENTITY books (
    id        uuid PRIMARY KEY DEFAULT uuid(),
    author_id int REFERENCES authors LARGEST 400,
    title     text BYTES 40,
    tags      set<text> DISTINCT 200 LARGEST 250000,
    shelf     text DISTINCT 50,
    added     timestamp
) WITH rows = 1000000 AND rows_per_day = 500;

CREATE TABLE notices (day date, id timeuuid, body text, PRIMARY KEY (day, id));

CREATE QUERY book WITH per_second = 100 AS SELECT * FROM books WHERE id = ?;
CREATE QUERY newest WITH per_second = 50 AND layout = 'copy' AND bucket = 'month' AS
    SELECT b.title,
           a.name
    FROM books b JOIN authors a ON b.author_id = a.id
    WHERE b.shelf IN ? AND b.added < ? ORDER BY b.added DESC LIMIT 10;
CREATE QUERY tagged WITH layout = 'lookup' AND bucket = 16 AS SELECT title FROM books WHERE tags CONTAINS ? LIMIT 20;
CREATE QUERY author_named AS SELECT * FROM authors WHERE name = ?;
CREATE QUERY notices_of_day AS SELECT * FROM notices WHERE day = ?;
CREATE QUERY rename_author WITH per_second = 0.01 AS UPDATE authors SET name = ? WHERE id = ?;
