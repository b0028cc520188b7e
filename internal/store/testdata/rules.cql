CREATE ENTITY accounts (
    id      int PRIMARY KEY,
    email   text UNIQUE,
    site    text,
    handle  text,
    plan    text NOT NULL DEFAULT 'free',
    credit  int DEFAULT 10,
    founded date IMMUTABLE,
    UNIQUE (site, handle)
);

CREATE ENTITY events (id int PRIMARY KEY, what text) WITH append_only = true;

CREATE ENTITY sessions (id int PRIMARY KEY, secret text UNIQUE, owner text, hits int);
CREATE ENTITY hints (id int PRIMARY KEY, a int, b int);

CREATE QUERY by_email WITH layout = 'copy' AS SELECT id, plan FROM accounts WHERE email = ?;
CREATE QUERY by_owner WITH layout = 'copy' AS SELECT id, hits FROM sessions WHERE owner = ? ORDER BY id;
