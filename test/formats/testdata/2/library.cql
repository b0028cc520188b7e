CREATE TYPE place (city text, floor int);

CREATE TABLE shelves (
    room text, bay int, height decimal, slot timeuuid, keeper text STATIC,
    at place, tags set<text>, counts map<varint, double>, log list<blob>, pair tuple<date, inet>, note text,
    PRIMARY KEY ((room, bay), height, slot)
) WITH CLUSTERING ORDER BY (height DESC, slot ASC) AND gc_grace_seconds = 2000000000;
CREATE INDEX ON shelves (tags);
CREATE TABLE visits (day date, hour smallint, n counter, PRIMARY KEY (day, hour));

CREATE ENTITY authors (id int PRIMARY KEY, name text, handle text UNIQUE);
CREATE ENTITY books (id int PRIMARY KEY, author_id int REFERENCES authors, genre text, added timestamp, title text);

CREATE QUERY author_by_handle AS SELECT * FROM authors WHERE handle = ?;
CREATE QUERY by_genre WITH layout = 'copy' AND bucket = 'month' AS
    SELECT b.title, a.name FROM books b JOIN authors a ON b.author_id = a.id WHERE b.genre = ? ORDER BY b.added DESC;
CREATE QUERY by_author WITH bucket = 4 AS SELECT id, title FROM books WHERE author_id = ? ORDER BY title;
