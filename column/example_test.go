package column_test

import (
	"fmt"
	"reflect"
	"time"

	"github.com/cairn/cairn/column"
)

func Example() {
	type Order struct {
		ID     int64
		Placed time.Time
		Tags   []string
	}
	schema, err := column.SchemaFor[Order]()
	fmt.Println(schema, err)
	fmt.Println(schema.Diff(column.Schema{
		{Name: "id", Type: column.Integer},
		{Name: "placed", Type: column.TimestampTZ},
		{Name: "tags", Type: column.List(column.Varchar)},
	}))

	tags, err := column.ValueOf([]string{"gift", "fragile"})
	fmt.Println(tags.Type, tags.SQL(), err)
	// Output:
	// id BIGINT, placed TIMESTAMPTZ, tags VARCHAR[] <nil>
	// column id is BIGINT, not INTEGER
	// VARCHAR[] ['gift', 'fragile'] <nil>
}

func ExampleTypeOf() {
	type Stop struct {
		Wait  time.Duration
		Lines []int16
	}
	fmt.Println(column.TypeOf(reflect.TypeFor[Stop]()))
	// Output: STRUCT(wait INTERVAL, lines SMALLINT[]) <nil>
}

func ExampleValue_Store() {
	price, err := column.ParseValue(column.Decimal(9, 2), "19.9", time.UTC)
	fmt.Println(price, err)

	var nearest float64
	err = price.Store(&nearest)
	fmt.Println(nearest, err)

	var whole int
	fmt.Println(price.Store(&whole))
	// Output:
	// 19.90 <nil>
	// 19.9 <nil>
	// cannot store the DECIMAL(9,2) '19.90' in the Go type int
}
