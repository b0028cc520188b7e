-- Long, non-ASCII and hostile names, a plain table, and a partition past the limits.

CREATE TYPE "Adresse postale très détaillée" (rue text, ville text);

CREATE ENTITY "Customer_Accounts" (
    "識別子" uuid PRIMARY KEY DEFAULT uuid(),
    "メールアドレス" text UNIQUE,
    "<script>alert('x')</script>" text DEFAULT '</style><b>&amp;',
    "Größe ""in"" cm" int,
    adresses map<text, frozen<list<frozen<"Adresse postale très détaillée">>>>
) WITH rows = 1000000;

CREATE ENTITY international_wholesale_purchase_order_line_items (
    id timeuuid PRIMARY KEY,
    the_account_of_the_customer_who_originally_placed_this_order uuid REFERENCES "Customer_Accounts" LARGEST 90000000000,
    averyveryveryveryveryveryveryveryveryveryveryveryveryveryveryverylongname text,
    "ключевые_слова" set<text>
) WITH rows = 900000000000;

CREATE TABLE notes (topic text, at timestamp, owner text STATIC, body text, PRIMARY KEY (topic, at))
    WITH CLUSTERING ORDER BY (at DESC);

CREATE QUERY "メールアドレスで顧客アカウントを検索する" AS
    SELECT * FROM "Customer_Accounts" WHERE "メールアドレス" = ?;

CREATE QUERY every_line_item_that_one_customer_has_ever_ordered_with_their_address WITH bucket = 2 AS
    SELECT i.id, i.averyveryveryveryveryveryveryveryveryveryveryveryveryveryveryverylongname, c."Größe ""in"" cm"
    FROM international_wholesale_purchase_order_line_items i JOIN "Customer_Accounts" c ON i.the_account_of_the_customer_who_originally_placed_this_order = c."識別子"
    WHERE c."識別子" = ? ORDER BY i.id DESC LIMIT 10;

CREATE QUERY "<img src=x onerror=alert(1)>" WITH layout = 'lookup' AS
    SELECT * FROM international_wholesale_purchase_order_line_items WHERE "ключевые_слова" CONTAINS '</pre><h1>' LIMIT 5;

CREATE QUERY "line
DROP TABLE notes;" AS SELECT * FROM "Customer_Accounts" WHERE "識別子" = ?;

CREATE QUERY notes_on AS SELECT * FROM notes WHERE topic = ?;
CREATE QUERY add_note AS INSERT INTO notes (topic, at, body) VALUES (?, ?, ?);
