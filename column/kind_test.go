package column_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

func kindsWhere(test func(column.Type) bool) string {
	var names []string
	for number := range math.MaxUint8 + 1 {
		if t := (column.Type{Kind: column.Kind(number)}); test(t) {
			names = append(names, t.Kind.String())
		}
	}
	return strings.Join(names, " ")
}

func TestStoredNumbersOfKinds(t *testing.T) {
	const stored = "NULL BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT FLOAT DOUBLE DECIMAL " +
		"VARCHAR BLOB UUID DATE TIME TIMESTAMP TIMESTAMP_NS TIMESTAMPTZ INTERVAL JSON LIST STRUCT MAP "
	if got := kindsWhere(func(column.Type) bool { return true }); !strings.HasPrefix(got, stored) {
		t.Errorf("the kinds in the order of their numbers are %s", got)
	}
}

func TestTraitsOfKinds(t *testing.T) {
	const (
		unsigned   = "UTINYINT USMALLINT UINTEGER UBIGINT"
		integers   = "TINYINT SMALLINT INTEGER BIGINT HUGEINT " + unsigned
		timestamps = "TIMESTAMP TIMESTAMP_NS TIMESTAMPTZ"
	)
	for want, test := range map[string]func(column.Type) bool{
		unsigned:                                column.Type.IsUnsigned,
		integers:                                column.Type.IsInteger,
		integers + " FLOAT DOUBLE DECIMAL":      column.Type.IsNumeric,
		timestamps:                              column.Type.IsTimestamp,
		"DATE " + timestamps:                    column.Type.HasInfinity,
		"DATE TIME " + timestamps:               column.Type.IsMoment,
		"DATE TIME " + timestamps + " INTERVAL": column.Type.IsTemporal,
	} {
		if got := kindsWhere(test); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// The round trips of storage, text and files run on columntest.ScalarTypes, so a new kind must be there.
func TestEachScalarKindIsTested(t *testing.T) {
	untested := kindsWhere(func(t column.Type) bool {
		return t.Kind.IsScalar() != slices.ContainsFunc(columntest.ScalarTypes, func(tested column.Type) bool { return tested.Kind == t.Kind })
	})
	if untested != "NULL" {
		t.Errorf("columntest.ScalarTypes lacks %s", untested)
	}
}
