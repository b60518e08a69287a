package importexport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/column/columntest"
	"github.com/cairn/cairn/importexport/internal/format"
)

func TestUnionWidensTypes(t *testing.T) {
	for want, values := range map[string][2]column.Value{
		"v BIGINT [[-1] [4000000000]]":      {column.NewInt(column.TinyInt, -1), column.NewInt(column.UInteger, 4e9)},
		"v HUGEINT [[-1] [5]]":              {column.NewInt(column.BigInt, -1), column.NewInt(column.UBigInt, 5)},
		"v DECIMAL(12,2) [[7.00] [1.25]]":   {column.NewInt(column.Integer, 7), column.NewInt(column.Decimal(4, 2), 125)},
		"v DOUBLE [[0.5] [NULL]]":           {column.NewFloat(column.Float, 0.5), column.NullOf(column.BigInt)},
		"v TIMESTAMP [[1970-01-02 00:00:00": {column.NewInt(column.Date, 1), column.NewInt(column.Timestamp, 0)},
		"b: column v is DATE here and BIG":  {column.NewInt(column.BigInt, 1), column.NewInt(column.Date, 1)},
	} {
		var sources []column.Source
		for _, v := range values {
			schema := column.Schema{{Name: "v", Type: v.Type}}
			sources = append(sources, column.NewMemorySource(schema, column.Chunk{columntest.Batch(schema, [][]column.Value{{v}})}))
		}
		source, err := newUnion(&format.Input{Files: []*format.File{{Name: "a"}, {Name: "b"}}}, sources, false)
		got := fmt.Sprint(err)
		if err == nil {
			rows, err := columntest.Scan(t.Context(), source, columntest.All(source))
			got = fmt.Sprint(source.Schema(), " ", rows, err)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
