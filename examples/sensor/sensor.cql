-- Networks of temperature sensors: raw readings, and averages by the hour.
-- The queries follow the sensor example of DataStax's "Data Modeling by Example".
-- The figures are this project's.

CREATE ENTITY networks (
    name        text PRIMARY KEY BYTES 12,
    description text BYTES 100,
    region      text BYTES 12
) WITH rows = 100;

CREATE ENTITY sensors (
    id              text PRIMARY KEY BYTES 8,
    network         text REFERENCES networks NOT NULL IMMUTABLE LARGEST 150,
    latitude        double IMMUTABLE,
    longitude       double IMMUTABLE,
    characteristics map<text, text> BYTES 100
) WITH rows = 10000;

-- One reading per sensor every 10 seconds, kept for 90 days.
CREATE ENTITY measurements (
    sensor_id text REFERENCES sensors LARGEST 777600,
    taken_at  timestamp,
    value     float,
    PRIMARY KEY (sensor_id, taken_at)
) WITH rows = 7776000000 AND rows_per_day = 86400000 AND default_time_to_live = 7776000
  AND append_only = true;

-- Computed by the application, and kept for two years.
CREATE ENTITY hourly_averages (
    sensor_id text REFERENCES sensors LARGEST 17520,
    date_hour timestamp DISTINCT 17520,
    average   float,
    PRIMARY KEY (sensor_id, date_hour)
) WITH rows = 175200000 AND rows_per_day = 240000 AND default_time_to_live = 63072000;

CREATE QUERY all_networks WITH per_second = 5 AS
    SELECT * FROM networks ORDER BY name;

CREATE QUERY network_temperatures WITH per_second = 20 AND span = 7d AS
    SELECT hourly_averages.date_hour, hourly_averages.sensor_id, hourly_averages.average,
           sensors.latitude, sensors.longitude
    FROM hourly_averages JOIN sensors ON hourly_averages.sensor_id = sensors.id
    WHERE sensors.network = ? AND hourly_averages.date_hour >= ? AND hourly_averages.date_hour < ?
    ORDER BY hourly_averages.date_hour DESC, hourly_averages.sensor_id;

CREATE QUERY sensors_of_network WITH per_second = 10 AS
    SELECT * FROM sensors WHERE network = ? ORDER BY id;

CREATE QUERY sensor_temperatures WITH per_second = 50 AND span = 1d AS
    SELECT taken_at, value FROM measurements
    WHERE sensor_id = ? AND taken_at >= ? AND taken_at < ? ORDER BY taken_at DESC;

CREATE QUERY record_measurement WITH per_second = 1000 AS
    INSERT INTO measurements (sensor_id, taken_at, value) VALUES (?, ?, ?);

CREATE QUERY record_average WITH per_second = 2.8 AS
    INSERT INTO hourly_averages (sensor_id, date_hour, average) VALUES (?, ?, ?);
