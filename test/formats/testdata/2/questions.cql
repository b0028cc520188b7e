USE library;
-- The stored range tombstone hides this write.
INSERT INTO shelves (room, bay, height, slot) VALUES ('east', 1, 0, 00000000-0000-1000-8000-000000000004) USING TIMESTAMP 250;
SELECT * FROM shelves;
SELECT height, writetime(at) FROM shelves WHERE tags CONTAINS 'é';
UPDATE visits SET n = n + 1 WHERE day = '2026-01-01' AND hour = 9;
SELECT * FROM visits;
SELECT * FROM authors WHERE handle = '';
SELECT id, title FROM books WHERE author_id = 1 ORDER BY title;
-- The stored links lead from a parent to its children's copies.
UPDATE authors SET name = 'renamed' WHERE id = 1;
SELECT b.title, a.name FROM books b JOIN authors a ON b.author_id = a.id WHERE b.genre = 'maps' ORDER BY b.added DESC;
SELECT b.title, a.name FROM books b JOIN authors a ON b.author_id = a.id WHERE b.genre = '' ORDER BY b.added DESC;
