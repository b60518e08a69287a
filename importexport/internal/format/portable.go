package format

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
)

// NativeIntervals names the option that writes an INTERVAL as the format's own type. The default is text,
// since Polars reads neither Parquet's interval nor Arrow's, Spark fails on Parquet's, and pyarrow takes it for bytes.
const NativeIntervals = "native_intervals"

// CheckStandard refuses the first value of a vector that the matching type of Parquet and Arrow does not have.
// Their times end before midnight, and their decimals, which stand in for HUGEINT, at 38 digits.
func CheckStandard(v *column.Vector) error {
	var lo, hi column.Int128
	var problem string
	switch v.Type.Kind {
	case column.KindTime:
		hi, problem = column.Int128From(calendar.MicrosPerDay-1), "is no time of day"
	case column.KindHugeInt:
		lo, hi = column.Decimal(column.MaxPrecision, 0).Range()
		problem = "has more digits than a decimal"
	default:
		return nil
	}
	for row := range v.Len {
		if n := v.Wide(row); (n.Compare(lo) < 0 || n.Compare(hi) > 0) && !v.IsNull(row) {
			return fmt.Errorf("%s %s in this format; cast the column to VARCHAR", v.Value(row), problem)
		}
	}
	return nil
}

// Spell makes dst the text of the rows of src.
func Spell(dst, src *column.Vector) {
	format := column.FormatterFor(src.Type, nil)
	dst.Reset(column.Varchar, src.Len)
	for row := range src.Len {
		if src.IsNull(row) {
			dst.SetNull(row)
		} else {
			dst.SetAppended(row, format(dst.Heap, src, row))
		}
	}
}
