BEGIN;
CREATE TABLE notes (id serial PRIMARY KEY, body text NOT NULL, rank numeric);
INSERT INTO notes (body) VALUES ('first');
COMMIT;
