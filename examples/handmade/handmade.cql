-- The vehicle catalogue as it is often first written by hand: plain CQL, with a
-- set of ids for each color. It runs, but it has faults that `partita check`
-- explains, and mistakes.cql holds statements that it cannot serve.
-- ../vehicles declares the same queries and lets Partita design the tables.

CREATE TABLE vehicle (
    id         timeuuid,
    name       text,
    brand      text,
    model      text,
    body_type  text,
    trim       text,
    year       int,
    color      text,
    wheel_size float,
    date_built date,
    PRIMARY KEY ((id), color, body_type, year, model, brand)
);

CREATE TABLE vehicle_by_color (
    color text PRIMARY KEY,
    ids   set<text>
);

CREATE QUERY ids_of_color AS
    SELECT ids FROM vehicle_by_color WHERE color = ?;

CREATE QUERY vehicles_with_ids AS
    SELECT * FROM vehicle WHERE id IN ?;
