-- Every client keeps to a few keys of its own, so the data stays the same size and
-- whatever else grows is a leak.
CREATE TABLE items (client int, k int, v bigint, PRIMARY KEY (client, k)) WITH gc_grace_seconds = 60;
CREATE TABLE mirror (k int, client int, v bigint, PRIMARY KEY (k, client)) WITH gc_grace_seconds = 60;
CREATE TABLE versions (client int PRIMARY KEY, version bigint);
CREATE TABLE counts (client int PRIMARY KEY, n counter);
CREATE TABLE leases (client int PRIMARY KEY, v bigint) WITH gc_grace_seconds = 60;
CREATE TABLE blobs (slot int PRIMARY KEY, body blob);

CREATE ENTITY users (id int PRIMARY KEY, badge bigint UNIQUE, team int);
CREATE QUERY by_badge AS SELECT id FROM users WHERE badge = ?;
CREATE QUERY in_team AS SELECT id, badge FROM users WHERE team = ? ORDER BY id;
