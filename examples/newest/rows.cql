INSERT INTO users (username, email, group_name, joined)
VALUES ('otter', 'otter@example.com', 'river', '2024-01-15 09:00Z');
INSERT INTO users (username, email, group_name, joined)
VALUES ('heron', 'heron@example.com', 'river', '2025-06-02 12:30Z');
INSERT INTO users (username, email, group_name, joined)
VALUES ('lynx', 'lynx@example.com', 'forest', '2025-06-03 08:00Z');
INSERT INTO users (username, email, group_name, joined)
VALUES ('newt', 'newt@example.com', 'river', '2025-06-20 17:45Z');
INSERT INTO users (username, email, group_name, joined)
VALUES ('vole', 'vole@example.com', 'forest', '2023-11-08 10:00Z');
