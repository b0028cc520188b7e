-- Names that Go does not like, names that collide, and text that would escape.

CREATE TYPE "time" ("type" int, "Type" int, "type_" int, "a`b""c" text);
CREATE TYPE queries (v int);

-- */ func init() { panic("comment") } /*
CREATE ENTITY models (
    "type" text, "func" int, ctx int, q int, codec int, partita int, "string" text, changes int, "time" timestamp,
    "range" frozen<"time">, model_text frozen<queries>, "名前" text, "größe" int, "1st" int, "-" int, "_" int, "ß" int, "ϒ" int,
    user_id int, "userID" int, "user id" int, "user-id" int, "a,omitempty" int, "100%d" int, "`" int,
    "two
//go:generate escaped-from-a-name
lines" text DEFAULT '` + panic("literal") + `',
    PRIMARY KEY ("type", "func", ctx, q, codec, partita, "string", changes, "time", "ϒ")
);
CREATE ENTITY model (id int PRIMARY KEY, v vector<int, 2>, w vector<int, 3>, t tuple<int>);
CREATE ENTITY "Model" (int_list_codec frozen<list<int>> PRIMARY KEY, scan_model int);
CREATE ENTITY new (id int PRIMARY KEY);
CREATE ENTITY "New" ("Id" int, "ID" int, id int, PRIMARY KEY ("Id", "ID", id));
CREATE ENTITY int_tuples (id int PRIMARY KEY);
CREATE ENTITY "2fa" (id int PRIMARY KEY, "[applied]" boolean DEFAULT false);
CREATE TABLE only_key (a int, b int, s int STATIC, PRIMARY KEY (a, b));

// +build ignore
//go:build ignore
//go:generate escaped-from-a-comment
//line elsewhere.go:1
//export main
CREATE QUERY get_model AS SELECT id AS "x`y", v AS "x y", w AS "X_y" FROM model WHERE id = :"func";
CREATE QUERY "getModel" AS SELECT count(*) FROM model WHERE id IN (?, ?, ?, ?);
CREATE QUERY read_byte AS SELECT id FROM new WHERE id = :scan_read_byte2;
CREATE QUERY "marshalJSON" AS DELETE FROM new WHERE id = :nil;
CREATE QUERY "点" AS SELECT * FROM only_key WHERE token(a) > ? AND token(a) <= ? PER PARTITION LIMIT ?;
CREATE QUERY "a
+build name
""" AS UPDATE model SET t = (:x), v = :x
//go:generate escaped-from-a-statement
    WHERE id = :x;
CREATE QUERY from_json AS INSERT INTO model JSON ?;
CREATE QUERY keys_only AS SELECT DISTINCT a FROM only_key WHERE a = ?;
CREATE QUERY sliced AS SELECT b, writetime(s), b + 1 FROM only_key WHERE a = ? AND (b) > (?);

-- Unusual shapes.
CREATE TYPE home (city text, rooms frozen<list<int>>);
CREATE ENTITY staff (
    id int PRIMARY KEY, boss int REFERENCES staff, desk text, floor int, home frozen<"time">, notes map<text, text>, UNIQUE (desk, floor)
);
CREATE TABLE docs (id int PRIMARY KEY, v vector<float, 2>, h home, l list<text>, m map<int, text>);
CREATE INDEX ON docs (v) USING 'sai';
CREATE QUERY with_boss AS SELECT "S".*, b.*, b.id FROM staff "S" JOIN staff b ON "S".boss = b.id WHERE "S".desk = ? AND "S".floor = ?;
CREATE QUERY aliased AS SELECT s.*, s.home."type", notes['a'] FROM staff s -- a remark, with a *
    WHERE s.id = ?;
CREATE QUERY as_json AS SELECT JSON * FROM staff WHERE floor = ?;
CREATE QUERY floors AS SELECT DISTINCT floor FROM staff;
CREATE QUERY per_floor AS SELECT floor, count(*), count(1), count(desk), sum(id) FROM staff GROUP BY floor;
CREATE QUERY noted AS SELECT id FROM staff WHERE notes CONTAINS KEY ?;
CREATE QUERY unnote AS DELETE notes[?] FROM staff WHERE id = ? IF floor IN ?;
CREATE QUERY nearest AS SELECT id, similarity_cosine(v, ?) FROM docs ORDER BY v ANN OF ? LIMIT ?;
CREATE QUERY parts AS UPDATE docs USING TTL ? AND TIMESTAMP ? SET h.city = ?, l[?] = ?, m = m - ? WHERE id IN ?;
CREATE QUERY computed AS SELECT (int)?, (id, h.city), [id], h.rooms, toJson(m), CAST(id AS text), ttl(m) FROM docs WHERE id = ?;
CREATE QUERY all_json AS SELECT JSON*FROM docs;
