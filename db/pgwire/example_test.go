package pgwire_test

import (
	"log"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

func ExampleServe() {
	var store *db.DB // the program's open database

	server, err := pgwire.Serve(store, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close() // before the database
}
