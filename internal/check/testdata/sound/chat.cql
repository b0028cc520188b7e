CREATE TABLE messages (channel_id bigint, bucket int, message_id bigint, author_id bigint, content text,
    PRIMARY KEY ((channel_id, bucket), message_id)) WITH CLUSTERING ORDER BY (message_id DESC);
CREATE TABLE folders_by_user (username text, label text, color text, PRIMARY KEY ((username), label));
CREATE TABLE emails_by_user_folder (username text, label text, id timeuuid, subject text, is_read boolean, PRIMARY KEY ((username, label), id));
CREATE TABLE emails (id timeuuid PRIMARY KEY, recipients list<text>, body text, attachments map<text, int>);
CREATE TABLE attachments (email_id timeuuid, filename text, chunk_number int, value blob, PRIMARY KEY ((email_id, filename, chunk_number)));
CREATE TABLE last_message_by_user (user_id bigint PRIMARY KEY, message_id bigint);
