package importexport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/columntest"
)

func TestUnionWidensTypes(t *testing.T) {
	for want, values := range map[string][2]column.Value{
		"v BIGINT [[-1] [4000000000]]":          {column.NewInt(column.TinyInt, -1), column.NewInt(column.UInteger, 4e9)},
		"v HUGEINT [[-1] [5]]":                  {column.NewInt(column.BigInt, -1), column.NewInt(column.UBigInt, 5)},
		"v DECIMAL(12,2) [[7.00] [1.25]]":       {column.NewInt(column.Integer, 7), column.NewInt(column.Decimal(4, 2), 125)},
		"v DOUBLE [[0.5] [16777217.0]]":         {column.NewFloat(column.Float, 0.5), column.NewInt(column.BigInt, 1<<24+1)},
		"v TIMESTAMP [[1970-01-02 00:00:00":     {column.NewInt(column.Date, 1), column.NewInt(column.Timestamp, 0)},
		"column v is BIGINT in a and DATE in b": {column.NewInt(column.BigInt, 1), column.NewInt(column.Date, 1)},
	} {
		if got := showUnion(t, values); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnionLosesNoValue(t *testing.T) {
	long, _ := column.ParseValue(column.Decimal(22, 2), "90071992547409931.07", nil)
	half := column.NewFloat(column.Double, 0.5)
	for want, values := range map[string][2]column.Value{
		"BIGINT '9007199254740993' as DOUBLE: it would be rounded": {column.NewInt(column.BigInt, 1<<53+1), half},
		"'90071992547409931.07' as DOUBLE: it would be rounded":    {long, half},
		"as TIMESTAMPTZ: it would be rounded":                      {column.NewInt(column.TimestampNS, 1), column.NewInt(column.TimestampTZ, 0)},
		"as TIMESTAMP_NS: it is out of range":                      {column.NewInt(column.Date, 1e6), column.NewInt(column.TimestampNS, 0)},
	} {
		for i, v := range values {
			values[i] = column.NewNested(column.List(v.Type), []column.Value{v})
		}
		if got := showUnion(t, values); !strings.Contains(got, "a, column v: ") || !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// showUnion reads two files, a and b, that have one value each.
func showUnion(t *testing.T, values [2]column.Value) string {
	var sources []column.Source
	for _, v := range values {
		schema := column.Schema{{Name: "v", Type: v.Type}}
		sources = append(sources, column.NewMemorySource(schema, column.Chunk{columntest.Batch(schema, [][]column.Value{{v}})}))
	}
	source, err := newUnion(t.Context(), &format.Input{Files: []*format.File{{Name: "a"}, {Name: "b"}}}, sources, false)
	if err != nil {
		return err.Error()
	}
	rows, err := columntest.Scan(t.Context(), source, columntest.All(source))
	return fmt.Sprint(source.Schema(), " ", rows, err)
}
