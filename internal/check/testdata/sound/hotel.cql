CREATE KEYSPACE hotel WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3, 'west': 2};
CREATE TYPE hotel.address (street text, city text, postal_code text, country text);
CREATE TABLE hotel.hotels (id text PRIMARY KEY, name text, phone text, address frozen<address>, pois set<text>);
CREATE TABLE hotel.hotels_by_poi (poi_name text, hotel_id text, name text, phone text, PRIMARY KEY ((poi_name), hotel_id));
CREATE TABLE hotel.pois_by_hotel (poi_name text, hotel_id text, description text, PRIMARY KEY ((hotel_id), poi_name));
CREATE TABLE hotel.available_rooms_by_hotel_date (hotel_id text, date date, room_number smallint, is_available boolean,
    PRIMARY KEY ((hotel_id), date, room_number));
CREATE TABLE hotel.amenities_by_room (hotel_id text, room_number smallint, amenity_name text, description text,
    PRIMARY KEY ((hotel_id, room_number), amenity_name));
CREATE TABLE hotel.reservations_by_confirmation (confirm_number text PRIMARY KEY, hotel_id text, start_date date,
    room_number smallint, guest_id uuid);
CREATE TABLE hotel.reservations_by_hotel_date (hotel_id text, start_date date, room_number smallint, confirm_number text,
    guest_id uuid, PRIMARY KEY ((hotel_id, start_date), room_number));
CREATE TABLE hotel.guests (guest_id uuid PRIMARY KEY, first_name text, last_name text, emails set<text>,
    phone_numbers list<text>, addresses map<text, frozen<address>>, confirm_number text);
SELECT * FROM hotel.hotels_by_poi WHERE poi_name = ?;
SELECT * FROM available_rooms_by_hotel_date WHERE hotel_id = ? AND date >= ? AND date < ?;
SELECT * FROM available_rooms_by_hotel_date WHERE hotel_id = ? AND is_available = true ALLOW FILTERING;
UPDATE guests SET emails = emails + ?, phone_numbers[0] = ? WHERE guest_id = ?;
