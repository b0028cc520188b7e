CREATE TYPE place (city text, zip int);

CREATE ENTITY users (
    name   text PRIMARY KEY,
    email  text UNIQUE,
    team   text,
    visits bigint,
    tags   set<text>,
    recent list<int>,
    scores map<text, int>,
    home   place
) WITH rows = 1000000;

CREATE ENTITY notes (id int PRIMARY KEY, n int, body text, tags set<text>);

CREATE TABLE log (id int PRIMARY KEY, line text);

CREATE QUERY by_team WITH layout = 'copy' AS SELECT name, visits FROM users WHERE team = ? ORDER BY visits DESC, name;
CREATE QUERY by_tag WITH layout = 'copy' AS SELECT name FROM users WHERE tags CONTAINS ? ORDER BY name;
CREATE QUERY all_notes WITH layout = 'copy' AS SELECT id, n FROM notes ORDER BY id;
