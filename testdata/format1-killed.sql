-- v0.1.0 ran this to make format1-killed/, a commit for each statement, and was then killed. See db/stored_test.go.
CREATE TABLE events (id BIGINT PRIMARY KEY, kind VARCHAR, amount DECIMAL(9,2));
INSERT INTO events SELECT i, 'kind ' || i % 7, i * 0.25 FROM range(5000) r(i);
-- Here it was closed and opened again.
INSERT INTO events SELECT i, 'later ' || i % 5, i * 0.5 FROM range(5000, 10000) r(i);
CREATE TABLE notes (id INTEGER GENERATED ALWAYS AS IDENTITY, body VARCHAR);
INSERT INTO notes (body) VALUES ('first'), ('second');
INSERT INTO events VALUES (-1, 'small', 1.5);
UPDATE events SET kind = 'changed' WHERE id = 17;
DELETE FROM events WHERE id BETWEEN 100 AND 199;
ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3;
CREATE VIEW kinds AS SELECT kind, count(*) AS n, sum(amount) AS total FROM events GROUP BY kind;
INSERT INTO notes (body, stars) VALUES ('last', 5);
