-- Investment accounts, after one of DataStax's data-modelling examples. The figures are ours.
CREATE ENTITY users (username text PRIMARY KEY, name text) WITH rows = 1000000;
CREATE ENTITY accounts (number text PRIMARY KEY, username text REFERENCES users, cash decimal) WITH rows = 2000000;
CREATE ENTITY instruments (symbol text PRIMARY KEY BYTES 4, name text, quote decimal) WITH rows = 10000;
CREATE ENTITY positions (
    account text REFERENCES accounts, symbol text REFERENCES instruments, quantity decimal, PRIMARY KEY (account, symbol)
) WITH rows = 30000000;
CREATE ENTITY trades (
    id timeuuid PRIMARY KEY DEFAULT now(), account text REFERENCES accounts LARGEST 4000,
    type text DISTINCT 2, symbol text REFERENCES instruments, shares decimal, price decimal
) WITH rows = 200000000 AND rows_per_day = 200000 AND append_only = true;

CREATE QUERY accounts_of_user WITH per_second = 200 AS
    SELECT a.number, a.cash, u.name FROM accounts a JOIN users u ON a.username = u.username WHERE u.username = ?;
CREATE QUERY holdings WITH per_second = 300 AS
    SELECT p.symbol, p.quantity, i.quote FROM positions p JOIN instruments i ON p.symbol = i.symbol WHERE p.account = ?;
CREATE QUERY all_trades WITH per_second = 50 AS SELECT * FROM trades WHERE account = ? ORDER BY id DESC;
CREATE QUERY trades_between WITH per_second = 30 AND span = 30d AS
    SELECT * FROM trades WHERE account = ? AND id >= minTimeuuid(?) AND id < minTimeuuid(?) ORDER BY id DESC;
CREATE QUERY trades_of_type WITH per_second = 5 AND span = 30d AS
    SELECT * FROM trades WHERE account = ? AND type = ? AND id >= ? AND id < ? ORDER BY id DESC;
CREATE QUERY trades_of_type_and_symbol WITH per_second = 2 AND span = 1y AS
    SELECT * FROM trades WHERE account = ? AND type = ? AND symbol = ? AND id >= ? AND id < ? ORDER BY id DESC;
CREATE QUERY trades_of_symbol WITH per_second = 10 AS
    SELECT * FROM trades WHERE account = ? AND symbol = ? ORDER BY id DESC;
CREATE QUERY tick WITH per_second = 1000 AS INSERT INTO instruments (symbol, quote) VALUES (?, ?);
