DROP INDEX notes_by_body;
ALTER TABLE notes DROP COLUMN labels;
