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
