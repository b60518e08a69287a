ALTER TABLE notes ADD COLUMN labels text[] NOT NULL DEFAULT '{new}';
CREATE UNIQUE INDEX notes_by_body ON notes (lower(body));
