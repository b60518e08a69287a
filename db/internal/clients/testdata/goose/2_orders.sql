-- +goose Up
CREATE TABLE orders (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    person_id bigint NOT NULL REFERENCES people (id) ON DELETE CASCADE,
    total numeric(10, 2) NOT NULL CHECK (total >= 0),
    weight double precision NOT NULL
);
CREATE VIEW spending AS SELECT person_id, sum(total) AS spent, count(*) / 2 AS pairs FROM public.orders GROUP BY person_id;

-- +goose Down
DROP VIEW IF EXISTS spending;
DROP TABLE IF EXISTS orders CASCADE;
