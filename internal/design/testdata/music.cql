-- A music library, after DataStax's digital-library example. There are no figures.
CREATE ENTITY performers (name text PRIMARY KEY, type text, country text, born int, died int);
CREATE ENTITY albums (
    title text, year int, performer text REFERENCES performers, genre text, PRIMARY KEY (title, year)
);
CREATE ENTITY tracks (
    album_title text, album_year int, number int, title text, length int,
    PRIMARY KEY (album_title, album_year, number), FOREIGN KEY (album_title, album_year) REFERENCES albums
);
CREATE ENTITY users (id uuid PRIMARY KEY, name text, invited_by uuid REFERENCES users);
CREATE ENTITY plays (
    user_id uuid REFERENCES users, played timestamp, album_title text, album_year int, number int,
    PRIMARY KEY (user_id, played), FOREIGN KEY (album_title, album_year, number) REFERENCES tracks
);

CREATE QUERY performer AS SELECT * FROM performers WHERE name = ?;
CREATE QUERY albums_of_performer AS SELECT * FROM albums WHERE performer = ? ORDER BY year DESC;
CREATE QUERY album AS SELECT * FROM albums WHERE title = ? AND year = ?;
CREATE QUERY albums_titled AS SELECT * FROM albums WHERE title = ? ORDER BY year DESC;
CREATE QUERY albums_of_genre AS SELECT * FROM albums WHERE genre = ? ORDER BY year DESC;
CREATE QUERY tracks_titled AS SELECT * FROM tracks WHERE title = ?;
CREATE QUERY tracks_of_album AS
    SELECT t.*, a.genre FROM tracks t JOIN albums a ON t.album_title = a.title AND t.album_year = a.year
    WHERE a.title = ? AND a.year = ? ORDER BY number;
CREATE QUERY recently_played AS
    SELECT played, t.title, a.performer FROM plays p
    JOIN tracks t ON p.album_title = t.album_title AND p.album_year = t.album_year AND p.number = t.number
    JOIN albums a ON t.album_title = a.title AND t.album_year = a.year
    WHERE user_id = ? ORDER BY played DESC LIMIT 50;
CREATE QUERY invited_by_name AS
    SELECT u.name FROM users u JOIN users host ON u.invited_by = host.id WHERE host.name = ?;
