INSERT INTO vehicle (id, name, brand, model, body_type, trim, year, color, wheel_size, date_built)
VALUES (00000001-0000-1000-8000-000000000000, 'Aurora Comet base', 'Aurora', 'Comet', 'sedan', 'base', 2021, 'red', 17, '2021-03-04');
INSERT INTO vehicle (id, name, brand, model, body_type, trim, year, color, wheel_size, date_built)
VALUES (00000002-0000-1000-8000-000000000000, 'Aurora Comet sport', 'Aurora', 'Comet', 'sedan', 'sport', 2022, 'blue', 19, '2022-06-17');
INSERT INTO vehicle (id, name, brand, model, body_type, trim, year, color, wheel_size, date_built)
VALUES (00000003-0000-1000-8000-000000000000, 'Aurora Meteor base', 'Aurora', 'Meteor', 'suv', 'base', 2022, 'red', 21, '2022-01-25');
INSERT INTO vehicle (id, name, brand, model, body_type, trim, year, color, wheel_size, date_built)
VALUES (00000004-0000-1000-8000-000000000000, 'Borealis Drift base', 'Borealis', 'Drift', 'hatchback', 'base', 2020, 'white', 15, '2020-09-09');
INSERT INTO vehicle (id, name, brand, model, body_type, trim, year, color, wheel_size, date_built)
VALUES (00000005-0000-1000-8000-000000000000, 'Borealis Drift plus', 'Borealis', 'Drift', 'hatchback', 'plus', 2021, 'red', 16, '2021-11-30');
INSERT INTO vehicle (id, name, brand, model, body_type, trim, year, color, wheel_size, date_built)
VALUES (00000006-0000-1000-8000-000000000000, 'Cirrus Hauler work', 'Cirrus', 'Hauler', 'pickup', 'work', 2022, 'black', 20, '2022-02-14');

INSERT INTO vehicle_by_color (color, ids)
VALUES ('red', {'00000001-0000-1000-8000-000000000000', '00000003-0000-1000-8000-000000000000', '00000005-0000-1000-8000-000000000000'});
INSERT INTO vehicle_by_color (color, ids) VALUES ('blue', {'00000002-0000-1000-8000-000000000000'});
INSERT INTO vehicle_by_color (color, ids) VALUES ('white', {'00000004-0000-1000-8000-000000000000'});
INSERT INTO vehicle_by_color (color, ids) VALUES ('black', {'00000006-0000-1000-8000-000000000000'});
