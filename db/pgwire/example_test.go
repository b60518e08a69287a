package pgwire_test

import (
	"log"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

func ExampleServe() {
	store, err := db.Open("shop.cairn", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	server, err := pgwire.Serve(store, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close() // before the database
}
