USE library;
INSERT INTO shelves (room, bay, height, slot, keeper, at, tags, counts, log, pair)
    VALUES ('east', 1, 1.50, 00000000-0000-1000-8000-000000000001, 'k1', {city: 'a', floor: 2}, {'old', 'é'}, {-1: 0.5}, [0x01], ('2020-02-29', '::1'))
    USING TIMESTAMP 100;
UPDATE shelves USING TIMESTAMP 200 SET log = [0x00] + log, tags = tags - {'old'}, at.floor = 3
    WHERE room = 'east' AND bay = 1 AND height = 1.5 AND slot = 00000000-0000-1000-8000-000000000001;
INSERT INTO shelves (room, bay, height, slot, note) VALUES ('east', 1, 2, 00000000-0000-1000-8000-000000000002, '') USING TIMESTAMP 100;
INSERT INTO shelves (room, bay, height, slot, note) VALUES ('east', 1, 3, 00000000-0000-1000-8000-000000000003, 'expired') USING TTL 1;
DELETE FROM shelves USING TIMESTAMP 300 WHERE room = 'east' AND bay = 1 AND height < 1;
UPDATE visits SET n = n + 41 WHERE day = '2026-01-01' AND hour = 9;
INSERT INTO authors (id, name, handle) VALUES (1, 'first', 'one');
INSERT INTO authors (id, name, handle) VALUES (2, 'second', '');
INSERT INTO books (id, author_id, genre, added, title) VALUES (1, 1, 'maps', '2026-01-15', 'north');
INSERT INTO books (id, author_id, genre, added, title) VALUES (2, 1, 'maps', '2026-06-15', 'east');
INSERT INTO books (id, author_id, genre, title) VALUES (3, 2, 'maps', 'undated');
INSERT INTO books (id, author_id, genre, added) VALUES (4, 1, '', '2026-06-15');
