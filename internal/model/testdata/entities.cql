CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE KEYSPACE other WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE plain (k int PRIMARY KEY, v int);
CREATE ENTITY plain (id int PRIMARY KEY);
CREATE ENTITY other.elsewhere (id int PRIMARY KEY);
CREATE ENTITY keyless (a int);
CREATE ENTITY two_keys (a int PRIMARY KEY, b int PRIMARY KEY);
CREATE ENTITY columns (id int PRIMARY KEY, a int, a text, b txet, n counter);
CREATE ENTITY keys (tags set<text>, d duration, name text, PRIMARY KEY (tags, nmae), UNIQUE (d), UNIQUE (name, name));
CREATE ENTITY defaults (id uuid PRIMARY KEY DEFAULT 3, a int DEFAULT ?);
CREATE ENTITY figures (id int PRIMARY KEY, a int DISTINCT 0)
    WITH rows = 'many' AND append_only = 1 AND rows_per_dya = 5 AND per_second = 1 AND default_time_to_live = -1;
CREATE ENTITY users (id uuid PRIMARY KEY, email text UNIQUE);
CREATE ENTITY rooms (hotel text, number int, PRIMARY KEY (hotel, number));
CREATE ENTITY refs (
    id int PRIMARY KEY,
    a uuid REFERENCES usres,
    b text REFERENCES users,
    c text REFERENCES rooms,
    d text REFERENCES users (email),
    e int REFERENCES plain,
    f int REFERENCES keyless
);
CREATE INDEX ON users (email);
INSERT INTO users (id) VALUES (uuid());
DROP TABLE plain;
CREATE ENTITY unparsed (id int PRIMARY);

-- Neither of these is a further mistake.
CREATE QUERY on_keyless AS SELECT * FROM keyless;
CREATE QUERY on_unparsed AS SELECT * FROM unparsed;
