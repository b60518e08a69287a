-- +goose NO TRANSACTION
-- +goose Up
CREATE INDEX CONCURRENTLY IF NOT EXISTS orders_by_person ON orders USING btree (person_id);

-- +goose Down
DROP INDEX CONCURRENTLY IF EXISTS orders_by_person;
