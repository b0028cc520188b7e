-- Three entities, one for each write path, and each kept in three tables.

-- Plain: no write can move a row.
CREATE ENTITY scores (
    player int DISTINCT 100000,
    game   int DISTINCT 100000,
    round  int DISTINCT 100000,
    note   text BYTES 80,
    PRIMARY KEY (player, game, round)
) WITH rows = 1000000;

-- Generated key.
CREATE ENTITY posts (
    id     uuid PRIMARY KEY DEFAULT uuid(),
    author int DISTINCT 100000,
    topic  int DISTINCT 100000,
    note   text BYTES 80
) WITH rows = 1000000;

-- Versioned.
CREATE ENTITY users (
    id   int PRIMARY KEY,
    team int DISTINCT 50000,
    city int DISTINCT 50000,
    note text BYTES 80
) WITH rows = 1000000;

CREATE QUERY scores_of_player WITH layout = 'copy' AS SELECT * FROM scores WHERE player = ?;
CREATE QUERY scores_in_game WITH layout = 'copy' AS SELECT * FROM scores WHERE game = ?;
CREATE QUERY scores_in_round WITH layout = 'copy' AS SELECT * FROM scores WHERE round = ?;
CREATE QUERY posts_of_author WITH layout = 'copy' AS SELECT * FROM posts WHERE author = ?;
CREATE QUERY posts_on_topic WITH layout = 'copy' AS SELECT * FROM posts WHERE topic = ?;
CREATE QUERY users_in_team WITH layout = 'copy' AS SELECT * FROM users WHERE team = ?;
CREATE QUERY users_in_city WITH layout = 'copy' AS SELECT * FROM users WHERE city = ?;
CREATE QUERY move_user AS UPDATE users SET team = ? WHERE id = ?;
