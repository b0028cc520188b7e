-- Finding a hotel near a point of interest, and booking a room in it.
-- The queries follow the data-modelling chapter of the Apache Cassandra documentation.
-- Every table's key ends with its entity's, so two bookings under one surname both stay.

CREATE TYPE address (street text, city text, state text, postal_code text, country text);

CREATE ENTITY hotels (
    id      text PRIMARY KEY BYTES 5,
    name    text BYTES 30,
    phone   text BYTES 15,
    address frozen<address> BYTES 80
) WITH rows = 5000;

CREATE ENTITY pois (
    name        text PRIMARY KEY BYTES 25,
    description text BYTES 400
) WITH rows = 20000;

CREATE ENTITY hotel_pois (
    hotel_id text REFERENCES hotels LARGEST 100,
    poi_name text REFERENCES pois LARGEST 300,
    PRIMARY KEY (hotel_id, poi_name)
) WITH rows = 100000;

CREATE ENTITY rooms (
    hotel_id    text REFERENCES hotels,
    room_number smallint DISTINCT 100,
    PRIMARY KEY (hotel_id, room_number)
) WITH rows = 500000;

CREATE ENTITY amenities (
    name        text PRIMARY KEY BYTES 15,
    description text BYTES 100
) WITH rows = 200;

CREATE ENTITY room_amenities (
    hotel_id     text REFERENCES hotels LARGEST 3000,
    room_number  smallint DISTINCT 100,
    amenity_name text REFERENCES amenities LARGEST 500000,
    PRIMARY KEY (hotel_id, room_number, amenity_name)
) WITH rows = 5000000;

CREATE ENTITY availability (
    hotel_id     text REFERENCES hotels BYTES 5 LARGEST 73000,
    date         date DISTINCT 730,
    room_number  smallint DISTINCT 100,
    is_available boolean,
    PRIMARY KEY (hotel_id, date, room_number)
) WITH rows = 365000000;

CREATE ENTITY guests (
    id         uuid PRIMARY KEY DEFAULT uuid(),
    first_name text BYTES 7,
    last_name  text BYTES 8 DISTINCT 300000 LARGEST 50000,
    emails     set<text> BYTES 40,
    addresses  map<text, frozen<address>> BYTES 120
) WITH rows = 5000000;

CREATE ENTITY reservations (
    confirm_number text PRIMARY KEY BYTES 10,
    hotel_id       text REFERENCES hotels NOT NULL IMMUTABLE LARGEST 20000,
    guest_id       uuid REFERENCES guests NOT NULL IMMUTABLE LARGEST 500,
    room_number    smallint NOT NULL DISTINCT 100,
    start_date     date NOT NULL DISTINCT 730,
    end_date       date NOT NULL,
    UNIQUE (hotel_id, start_date, room_number)
) WITH rows = 20000000 AND rows_per_day = 30000;

CREATE QUERY hotels_near_poi WITH per_second = 500 AS
    SELECT hotels.id, hotels.name, hotels.phone, hotels.address
    FROM hotel_pois JOIN hotels ON hotel_pois.hotel_id = hotels.id
    WHERE hotel_pois.poi_name = ?;

CREATE QUERY hotel_by_id WITH per_second = 800 AS
    SELECT * FROM hotels WHERE id = ?;

CREATE QUERY pois_near_hotel WITH per_second = 300 AS
    SELECT pois.name, pois.description FROM hotel_pois JOIN pois ON hotel_pois.poi_name = pois.name
    WHERE hotel_pois.hotel_id = ?;

CREATE QUERY room_availability WITH per_second = 400 AS
    SELECT date, room_number, is_available FROM availability
    WHERE hotel_id = ? AND date >= ? AND date < ? ORDER BY date, room_number;

CREATE QUERY amenities_of_room WITH per_second = 100 AS
    SELECT amenities.name, amenities.description
    FROM room_amenities JOIN amenities ON room_amenities.amenity_name = amenities.name
    WHERE room_amenities.hotel_id = ? AND room_amenities.room_number = ?;

CREATE QUERY reservation_by_confirmation WITH per_second = 20 AS
    SELECT * FROM reservations WHERE confirm_number = ?;

CREATE QUERY arrivals WITH per_second = 5 AS
    SELECT * FROM reservations WHERE hotel_id = ? AND start_date = ? ORDER BY room_number;

CREATE QUERY reservations_by_guest_name WITH per_second = 2 AS
    SELECT reservations.confirm_number, reservations.hotel_id, reservations.room_number,
           reservations.start_date, reservations.end_date, reservations.guest_id
    FROM reservations JOIN guests ON reservations.guest_id = guests.id
    WHERE guests.last_name = ? ORDER BY reservations.hotel_id;

CREATE QUERY guest_by_id WITH per_second = 20 AS
    SELECT * FROM guests WHERE id = ?;

CREATE QUERY reserve WITH per_second = 0.35 AS
    INSERT INTO reservations (confirm_number, hotel_id, guest_id, room_number, start_date, end_date)
    VALUES (?, ?, ?, ?, ?, ?);

CREATE QUERY set_availability WITH per_second = 7 AS
    UPDATE availability SET is_available = ? WHERE hotel_id = ? AND date = ? AND room_number = ?;
