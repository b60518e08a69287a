-- +goose Up
CREATE TYPE plan AS ENUM ('free', 'paid');
CREATE TABLE public.people (
    id bigserial PRIMARY KEY,
    email varchar(200) NOT NULL UNIQUE,
    plan plan NOT NULL DEFAULT 'free',
    tags text[] NOT NULL DEFAULT '{}',
    settings jsonb NOT NULL DEFAULT '{}'::jsonb,
    photo bytea,
    joined timestamp with time zone NOT NULL DEFAULT now()
);
COMMENT ON COLUMN people.email IS 'Where to write';

-- +goose Down
DROP TABLE people;
DROP TYPE plan;
