// Package clients tests Cairn with PostgreSQL's real clients and with Go's database tools. It is a module of its own, so
// that theirs stay out of users' builds.
package clients

//go:generate go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1 generate
