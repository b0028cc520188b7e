INSERT INTO hotels (id, name, phone, address)
VALUES ('EX001', 'Harbour Inn', '555-0100', {street: '1 Quay Road', city: 'Exampleton', state: 'EX', postal_code: '00000', country: 'Nowhere'});
INSERT INTO hotels (id, name, phone, address)
VALUES ('EX002', 'Hilltop Lodge', '555-0101', {street: '9 Summit Way', city: 'Exampleton', state: 'EX', postal_code: '00000', country: 'Nowhere'});

INSERT INTO pois (name, description) VALUES ('Lighthouse', 'A tall white tower.');
INSERT INTO pois (name, description) VALUES ('Old Market', 'Stalls on Saturdays.');

INSERT INTO hotel_pois (hotel_id, poi_name) VALUES ('EX001', 'Lighthouse');
INSERT INTO hotel_pois (hotel_id, poi_name) VALUES ('EX001', 'Old Market');
INSERT INTO hotel_pois (hotel_id, poi_name) VALUES ('EX002', 'Old Market');

INSERT INTO rooms (hotel_id, room_number) VALUES ('EX001', 101);
INSERT INTO rooms (hotel_id, room_number) VALUES ('EX001', 102);
INSERT INTO rooms (hotel_id, room_number) VALUES ('EX002', 1);

INSERT INTO amenities (name, description) VALUES ('balcony', 'Faces the sea.');
INSERT INTO amenities (name, description) VALUES ('kettle', 'With tea.');

INSERT INTO room_amenities (hotel_id, room_number, amenity_name) VALUES ('EX001', 101, 'balcony');
INSERT INTO room_amenities (hotel_id, room_number, amenity_name) VALUES ('EX001', 101, 'kettle');
INSERT INTO room_amenities (hotel_id, room_number, amenity_name) VALUES ('EX001', 102, 'kettle');

INSERT INTO availability (hotel_id, date, room_number, is_available)
VALUES ('EX001', '2025-07-01', 101, false);
INSERT INTO availability (hotel_id, date, room_number, is_available)
VALUES ('EX001', '2025-07-01', 102, false);
INSERT INTO availability (hotel_id, date, room_number, is_available)
VALUES ('EX001', '2025-07-02', 101, true);
INSERT INTO availability (hotel_id, date, room_number, is_available)
VALUES ('EX001', '2025-07-03', 101, true);

INSERT INTO guests (id, first_name, last_name, emails)
VALUES (a0000000-0000-4000-8000-000000000001, 'otter', 'riverside', {'otter@example.com'});
INSERT INTO guests (id, first_name, last_name, emails)
VALUES (a0000000-0000-4000-8000-000000000002, 'heron', 'riverside', {'heron@example.com'});

INSERT INTO reservations (confirm_number, hotel_id, guest_id, room_number, start_date, end_date)
VALUES ('R1', 'EX001', a0000000-0000-4000-8000-000000000001, 102, '2025-07-01', '2025-07-02');
INSERT INTO reservations (confirm_number, hotel_id, guest_id, room_number, start_date, end_date)
VALUES ('R2', 'EX001', a0000000-0000-4000-8000-000000000002, 101, '2025-07-01', '2025-07-02');
INSERT INTO reservations (confirm_number, hotel_id, guest_id, room_number, start_date, end_date)
VALUES ('R3', 'EX002', a0000000-0000-4000-8000-000000000001, 1, '2025-08-10', '2025-08-14');
