INSERT INTO networks (name, description, region) VALUES ('volcano', 'Around the crater.', 'south');
INSERT INTO networks (name, description, region) VALUES ('forest', 'Fire watch.', 'north');

INSERT INTO sensors (id, network, latitude, longitude, characteristics)
VALUES ('s1', 'forest', 61.5, 23.75, {'accuracy': 'high'});
INSERT INTO sensors (id, network, latitude, longitude, characteristics)
VALUES ('s2', 'forest', 61.25, 23.5, {'accuracy': 'low'});
INSERT INTO sensors (id, network, latitude, longitude, characteristics)
VALUES ('s3', 'volcano', 37.75, 15, {'accuracy': 'high'});

INSERT INTO measurements (sensor_id, taken_at, value) VALUES ('s1', '2025-06-20 12:00:00Z', 17);
INSERT INTO measurements (sensor_id, taken_at, value) VALUES ('s1', '2025-07-04 12:00:00Z', 20.5);
INSERT INTO measurements (sensor_id, taken_at, value) VALUES ('s1', '2025-07-04 12:00:10Z', 21);
INSERT INTO measurements (sensor_id, taken_at, value) VALUES ('s2', '2025-07-04 12:00:00Z', 19);

INSERT INTO hourly_averages (sensor_id, date_hour, average) VALUES ('s1', '2025-06-20 12:00Z', 17);
INSERT INTO hourly_averages (sensor_id, date_hour, average) VALUES ('s1', '2025-07-04 12:00Z', 20.75);
INSERT INTO hourly_averages (sensor_id, date_hour, average) VALUES ('s2', '2025-07-04 12:00Z', 19);
INSERT INTO hourly_averages (sensor_id, date_hour, average) VALUES ('s3', '2025-07-04 12:00Z', 48);
