CONSISTENCY QUORUM
USE cycling;
CREATE TABLE cyclist_name (id uuid PRIMARY KEY, lastname text, firstname text);
CREATE TABLE rank_by_year_and_name (race_year int, race_name text, cyclist_name text, rank int, PRIMARY KEY ((race_year, race_name), rank));
CREATE TABLE cyclist_teams (id uuid PRIMARY KEY, teams map<int, text>);
CREATE TABLE upcoming_calendar (year int, month int, events list<text>, PRIMARY KEY (year, month));
CREATE TABLE country_flag (country text, cyclist_name text, flag int STATIC, PRIMARY KEY (country, cyclist_name));
CREATE TABLE countries (country text PRIMARY KEY, name text);
TRACING ON;
SELECT release_version FROM system.local;
DESCRIBE TABLES;
