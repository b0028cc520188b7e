CREATE TABLE performers (name text PRIMARY KEY, type text, country text, born int);
CREATE TABLE albums_by_performer (performer text, year int, title text, genre text, PRIMARY KEY ((performer), year, title));
CREATE TABLE albums_by_genre (genre text, year int, title text, performer text, PRIMARY KEY ((genre), year, title));
CREATE TABLE tracks_by_album (album_title text, album_year int, number int, title text, PRIMARY KEY ((album_title, album_year), number));
CREATE TABLE tracks_by_user (id uuid, month date, timestamp timestamp, title text, PRIMARY KEY ((id, month), timestamp));
CREATE TABLE songs (id uuid PRIMARY KEY, title text, artist text, embedding vector<float, 3>);
CREATE TABLE playlists (id uuid, song_order int, song_id uuid, title text, PRIMARY KEY (id, song_order));
CREATE INDEX ON songs (embedding) USING 'sai';
SELECT title FROM songs ORDER BY embedding ANN OF ? LIMIT 5;
