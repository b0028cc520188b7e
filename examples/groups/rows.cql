INSERT INTO users (username, email, age, group_name) VALUES ('otter', 'otter@example.com', 31, 'river');
INSERT INTO users (username, email, age, group_name) VALUES ('heron', 'heron@example.com', 45, 'river');
INSERT INTO users (username, email, age, group_name) VALUES ('lynx', 'lynx@example.com', 27, 'forest');
INSERT INTO users (username, email, age, group_name) VALUES ('newt', 'newt@example.com', 19, 'river');
INSERT INTO users (username, email, age, group_name) VALUES ('vole', 'vole@example.com', 52, 'forest');
