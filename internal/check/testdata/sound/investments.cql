CREATE TABLE accounts_by_user (username text, account_number text, cash_balance decimal, name text STATIC, PRIMARY KEY ((username), account_number));
CREATE TABLE positions_by_account (account text, symbol text, quantity decimal, PRIMARY KEY ((account), symbol));
CREATE TABLE trades_by_a_d (account text, trade_id timeuuid, type text, symbol text, price decimal, PRIMARY KEY ((account), trade_id));
CREATE TABLE trades_by_a_sd (account text, trade_id timeuuid, type text, symbol text, price decimal, PRIMARY KEY ((account), symbol, trade_id));
CREATE TABLE daily_prices (symbol text, date date, close double, PRIMARY KEY (symbol, date));
