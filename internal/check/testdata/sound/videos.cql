CREATE TABLE user_credentials (email text PRIMARY KEY, password text, userid uuid);
CREATE TABLE users (userid uuid PRIMARY KEY, firstname text, lastname text, email text, created_date timestamp);
CREATE TABLE videos (videoid uuid PRIMARY KEY, userid uuid, name text, location text, tags set<text>, added_date timestamp);
CREATE TABLE user_videos (userid uuid, added_date timestamp, videoid uuid, name text, PRIMARY KEY (userid, added_date, videoid))
    WITH CLUSTERING ORDER BY (added_date DESC, videoid ASC);
CREATE TABLE latest_videos (yyyymmdd text, added_date timestamp, videoid uuid, userid uuid, name text,
    PRIMARY KEY (yyyymmdd, added_date, videoid));
CREATE TABLE video_ratings (videoid uuid PRIMARY KEY, rating_counter counter, rating_total counter);
CREATE TABLE video_ratings_by_user (videoid uuid, userid uuid, rating int, PRIMARY KEY (videoid, userid));
CREATE TABLE videos_by_tag (tag text, videoid uuid, added_date timestamp, name text, PRIMARY KEY (tag, videoid));
CREATE TABLE tags_by_letter (first_letter text, tag text, PRIMARY KEY (first_letter, tag));
CREATE TABLE comments_by_video (videoid uuid, commentid timeuuid, userid uuid, comment text, PRIMARY KEY (videoid, commentid));
CREATE TABLE comments_by_user (userid uuid, commentid timeuuid, videoid uuid, comment text, PRIMARY KEY (userid, commentid));
UPDATE videos SET tags = tags + {'cats'} WHERE videoid = ?;
UPDATE video_ratings SET rating_counter = rating_counter + 1, rating_total = rating_total + ? WHERE videoid = ?;
