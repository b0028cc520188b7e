INSERT INTO posts (username, id, body)
VALUES ('otter', 00000001-0000-1000-8000-000000000000, 'Found a good stone.');
INSERT INTO posts (username, id, body)
VALUES ('heron', 00000002-0000-1000-8000-000000000000, 'Quiet morning.');
INSERT INTO posts (username, id, body)
VALUES ('otter', 00000003-0000-1000-8000-000000000000, 'Lost the stone.');
INSERT INTO posts (username, id, body)
VALUES ('otter', 00000004-0000-1000-8000-000000000000, 'Found a better stone.');
