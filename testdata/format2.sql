-- v0.2.0 ran this to make format2/, was killed, and format2.backup is a stream of the result. See db/stored_test.go.
-- It has what format1.sql lacks.
CREATE SCHEMA shop;
CREATE TYPE shop.tier AS ENUM ('free', 'team', 'enterprise');
CREATE SEQUENCE numbers START 100 INCREMENT 5;
CREATE MACRO twice(x) AS 2 * x;
CREATE MACRO upto(n) AS TABLE FROM range(n);
CREATE TABLE shop.members (
	id bigserial PRIMARY KEY, number BIGINT DEFAULT nextval('numbers'), email VARCHAR NOT NULL CHECK (email LIKE '%@%'),
	domain VARCHAR AS (split_part(email, '@', 2)), letters BIGINT AS (length(email)) STORED, tier shop.tier, active BOOLEAN DEFAULT true,
	name VARCHAR COLLATE NOCASE, spot FLOAT[3], seconds TIMESTAMP_S, millis TIMESTAMP_MS, opens TIMETZ, amount NUMERIC, until DATE
);
CREATE UNIQUE INDEX one_email ON shop.members (lower(email)) WHERE active;
CREATE TABLE shop.visits (member BIGINT REFERENCES shop.members ON DELETE CASCADE, page VARCHAR);
CREATE INDEX by_page ON shop.visits (page);
COMMENT ON TABLE shop.visits IS 'One row for each sign-in';
INSERT INTO shop.members (email, tier, name, spot, seconds, millis, opens, amount, until) SELECT
	'm' || i || '@example.org', ['free', 'team', 'enterprise'][i % 3 + 1], ['Ada', 'ADA', 'Bo'][i % 3 + 1], [i, i / 2, -1],
	TIMESTAMP '2025-01-01' + i * INTERVAL 1 SECOND, TIMESTAMP '2025-01-01' + i * INTERVAL 7 MILLISECOND, '09:30:00+02', i * 1.25,
	CASE WHEN i % 2 = 0 THEN DATE 'infinity' ELSE DATE '2030-01-01' END
FROM range(20) r(i);
INSERT INTO shop.visits SELECT i % 20 + 1, '/page/' || i % 7 FROM range(60) r(i);

CREATE TABLE encodings (
	id BIGINT PRIMARY KEY, e_dict_fsst VARCHAR ENCODING dict_fsst, e_front VARCHAR ENCODING front, e_phrases VARCHAR ENCODING phrases,
	e_recency INTEGER ENCODING recency, e_shredded JSON ENCODING shredded, sent INTEGER, received INTEGER, revised INTEGER, word VARCHAR
);
INSERT INTO encodings SELECT
	i * 7919 % 5003, 'https://example.org/items/' || i // 5, '/var/log/' || (10000 + i), 'the quick ' || ['red', 'brown'][i % 2 + 1] || ' fox ' || i % 97,
	i // 4 - i % 3, ('{"plan": "p' || i % 3 || '","geo":{"lat":' || i % 90 || '.50}' || CASE WHEN i % 500 = 0 THEN ',"rare":[1]' ELSE '' END || '}')::JSON,
	i * i % 70001, i * i % 70001 + i % 4, i % 10, 'w' || i % 300
FROM range(5000) r(i);
DELETE FROM encodings WHERE word >= 'w5';

-- Strings this long have their lengths stored: by row, and by entry of a local dictionary.
CREATE TABLE digests (id INTEGER, single VARCHAR ENCODING fsst, repeated VARCHAR ENCODING dict_fsst);
INSERT INTO digests SELECT i, left(sha256(i::VARCHAR) || sha256('+' || i), 100 + i % 9), left(sha256('-' || i % 60) || sha256('*' || i % 60), 100 + i % 60 % 9) FROM range(150) r(i);

CREATE TABLE events (ts TIMESTAMP, tenant INTEGER, who VARCHAR, ms INTEGER) TTL ts + INTERVAL 30 DAY;
CREATE MATERIALIZED VIEW totals TIME ZONE 'Europe/Oslo' KEEP EXPIRED AS SELECT
	tenant, count(*) AS events, sum(ms) AS total, avg(ms) AS mean, min(who) AS least, arg_max(who, ms) AS slowest, histogram(ms % 2) AS parity,
	approx_count_distinct(who) AS users, approx_quantile(ms, 0.5) AS median
FROM events GROUP BY tenant;
INSERT INTO events SELECT CASE WHEN i < 80 THEN TIMESTAMP '2020-01-01' ELSE TIMESTAMP '9000-01-01' END, i % 3, 'u' || i % 11, i FROM range(100) r(i);
CREATE MATERIALIZED VIEW counted REFRESH MANUAL AS SELECT count(*) AS visits FROM shop.visits;
-- This expires the old events, settles the row groups, and gives the words a second generation.
VACUUM;

-- These are in the log: a revision, a wider type, a cascade and a tail.
UPDATE encodings SET revised = revised + 1;
ALTER TABLE encodings ALTER revised TYPE BIGINT;
DELETE FROM shop.members WHERE id = 3;
INSERT INTO shop.members (email, tier) VALUES ('late@example.com', 'team');
