package column_test

import (
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/zoneinfo"
)

func TestInfiniteText(t *testing.T) {
	tokyo, err := zoneinfo.Load("asia/tokyo")
	if err != nil {
		t.Fatal(err)
	}
	for _, typ := range []column.Type{column.Date, column.Timestamp, column.TimestampNS, column.TimestampTZ} {
		for text, want := range map[string]string{"infinity": "infinity", "+Inf": "infinity", "-INFINITY": "-infinity", "-inf": "-infinity"} {
			v, err := column.ParseValue(typ, text, tokyo)
			if got := string(column.FormatterFor(typ, tokyo)(nil, column.VectorOf(typ, v), 0)); err != nil || got != want {
				t.Errorf("%q as %s is %s, not %s: %v", text, typ, got, want, err)
			}
		}
		lo, hi := typ.FiniteRange()
		for _, held := range []int64{lo, hi} {
			text := column.NewInt(typ, held).String()
			if v, err := column.ParseValue(typ, text, nil); err != nil || v.Int() != held || typ.InfinitySign(held) != 0 {
				t.Errorf("%s does not survive as a %s: %v", text, typ, err)
			}
		}
	}
	for text, typ := range map[string]column.Type{
		"infinity": column.Time, "infin": column.Date, "infinity 00:00": column.Timestamp, "- inf": column.Date,
		// These would be held as an infinity.
		"5881580-07-11": column.Date, "5877642-06-24 (BC)": column.Date,
		"294247-01-10 04:00:54.775807": column.Timestamp, "2262-04-11 23:47:16.854775807": column.TimestampNS,
	} {
		if v, err := column.ParseValue(typ, text, nil); err == nil {
			t.Errorf("%q as %s is %s", text, typ, v)
		}
	}
}
