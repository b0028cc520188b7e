INSERT INTO users (username, email, age, bio) VALUES ('otter', 'otter@example.com', 31, 'Swims a lot.');
INSERT INTO users (username, email, age, bio) VALUES ('heron', 'heron@example.com', 45, 'Stands still.');
INSERT INTO users (username, email, age, bio) VALUES ('lynx', 'lynx@example.com', 27, 'Seldom seen.');
