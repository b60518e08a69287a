package importexport_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
)

// Read detects the delimiter and the types, and Write gives plain CSV.
func Example() {
	ctx, r, w := context.Background(), strings.NewReader("city;people\nOslo;717710\nLima, Peru;10151000\n"), os.Stdout
	table, err := importexport.Read(ctx, r, column.FileSpec{Format: "csv"}) // a column.Source; Close it
	if err != nil {
		fmt.Println(err)
		return
	}
	defer table.Close()
	err = importexport.Write(ctx, w, column.FileSpec{Format: "csv"}, table)
	fmt.Println(table.Schema()[1].Type, err)
	// Output:
	// city,people
	// Oslo,717710
	// "Lima, Peru",10151000
	// BIGINT <nil>
}
