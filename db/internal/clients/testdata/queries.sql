-- name: AddPerson :one
INSERT INTO people (email, plan, tags, settings, photo) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- name: PeopleAmong :many
SELECT * FROM people WHERE id = ANY(@ids::bigint[]) AND tags @> @tags::text[] ORDER BY id LIMIT sqlc.arg(most);

-- name: AddOrder :one
INSERT INTO orders (person_id, total, weight) VALUES ($1, $2, $3) RETURNING *;

-- name: Order :one
SELECT * FROM orders WHERE id = $1;

-- name: ChangePlan :execrows
UPDATE people SET plan = coalesce(sqlc.narg(plan), plan) WHERE email ILIKE $1;
