-- Video sharing, after the queries of the KillrVideo sample application. The figures are ours.
CREATE ENTITY users (
    id uuid PRIMARY KEY DEFAULT uuid(), email text UNIQUE, password text BYTES 60,
    first_name text, last_name text, created timestamp IMMUTABLE
) WITH rows = 5000000 AND rows_per_day = 5000;
CREATE ENTITY videos (
    id uuid PRIMARY KEY DEFAULT uuid(), user_id uuid REFERENCES users IMMUTABLE LARGEST 5000,
    name text BYTES 40, description text BYTES 500, preview text BYTES 80,
    tags set<text> BYTES 60 DISTINCT 200000 LARGEST 400000, added timestamp IMMUTABLE, views bigint DEFAULT 0
) WITH rows = 20000000 AND rows_per_day = 20000;
CREATE ENTITY comments (
    id timeuuid PRIMARY KEY DEFAULT now(), video_id uuid REFERENCES videos IMMUTABLE LARGEST 150000,
    user_id uuid REFERENCES users IMMUTABLE LARGEST 8000, comment text BYTES 150
) WITH rows = 400000000 AND rows_per_day = 400000;
CREATE ENTITY ratings (
    video_id uuid REFERENCES videos LARGEST 60000, user_id uuid REFERENCES users, rating tinyint,
    PRIMARY KEY (video_id, user_id)
) WITH rows = 200000000;

CREATE QUERY login WITH per_second = 50 AS SELECT id, password FROM users WHERE email = ?;
CREATE QUERY profile WITH per_second = 200 AS SELECT * FROM users WHERE id = ?;
CREATE QUERY video WITH per_second = 2000 AS
    SELECT v.*, u.first_name FROM videos v JOIN users u ON v.user_id = u.id WHERE v.id = ?;
CREATE QUERY user_videos WITH per_second = 200 AS
    SELECT id, name, preview, added FROM videos WHERE user_id = ? ORDER BY added DESC LIMIT 20;
CREATE QUERY latest_videos WITH per_second = 500 AS
    SELECT id, name, preview, added FROM videos ORDER BY added DESC LIMIT 20;
CREATE QUERY videos_with_tag WITH per_second = 100 AS
    SELECT id, name, preview FROM videos WHERE tags CONTAINS ? ORDER BY added DESC LIMIT 20;
CREATE QUERY video_comments WITH per_second = 1500 AS
    SELECT c.id, c.comment, u.first_name FROM comments c JOIN users u ON c.user_id = u.id
    WHERE c.video_id = ? ORDER BY c.id DESC LIMIT 20;
CREATE QUERY user_comments WITH per_second = 20 AS
    SELECT id, video_id, comment FROM comments WHERE user_id = ? ORDER BY id DESC LIMIT 20;
CREATE QUERY mean_rating WITH per_second = 100 AS SELECT count(*), avg(rating) FROM ratings WHERE video_id = ?;
CREATE QUERY my_rating WITH per_second = 500 AS SELECT rating FROM ratings WHERE video_id = ? AND user_id = ?;
CREATE QUERY add_comment WITH per_second = 5 AS INSERT INTO comments (video_id, user_id, comment) VALUES (?, ?, ?);
CREATE QUERY rate WITH per_second = 5 AS INSERT INTO ratings (video_id, user_id, rating) VALUES (?, ?, ?);
CREATE QUERY count_views WITH per_second = 20 AS UPDATE videos SET views = views + ? WHERE id = ?;
