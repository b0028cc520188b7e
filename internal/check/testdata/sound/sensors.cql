CREATE TABLE networks (bucket text, name text, description text, region text, PRIMARY KEY ((bucket), name));
CREATE TABLE sensors_by_network (network text, sensor text, latitude decimal, longitude decimal,
    characteristics map<text, text>, PRIMARY KEY ((network), sensor));
CREATE TABLE temperatures_by_sensor (sensor text, date date, timestamp timestamp, value float,
    PRIMARY KEY ((sensor, date), timestamp)) WITH CLUSTERING ORDER BY (timestamp DESC);
CREATE TABLE temperatures_by_network (network text, week date, date_hour timestamp, sensor text, avg_temperature float,
    PRIMARY KEY ((network, week), date_hour, sensor)) WITH CLUSTERING ORDER BY (date_hour DESC, sensor ASC);
CREATE TABLE latest_readings (sensor text, taken_at timestamp, value float, PRIMARY KEY (sensor, taken_at));
INSERT INTO latest_readings (sensor, taken_at, value) VALUES (?, ?, ?) USING TTL 600;
SELECT * FROM networks WHERE bucket = 'all';
SELECT * FROM temperatures_by_network WHERE network = ? AND week IN (?, ?) AND date_hour >= ? AND date_hour < ?;
