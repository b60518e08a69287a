package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/arrowfb"
	"github.com/cairn/cairn/internal/resource"
)

// Parquet has no duration. pandas, pyarrow, Polars and Spark write a plain integer, and say what it counts
// only in a copy of their own schema in the footer.
const (
	arrowSchemaKey = "ARROW:schema"
	sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"
	// monthUnit stands for months among the units of stored intervals.
	monthUnit time.Duration = -1
)

// durationUnits returns, for each leaf, the unit of the duration that it holds, or zero. It is nil if the footer does not say.
func durationUnits(metadata map[string]string) []time.Duration {
	if text := metadata[sparkSchemaKey]; strings.Contains(text, `"interval `) {
		var schema any
		_ = json.Unmarshal([]byte(text), &schema) // if it fails, the leaves will not match
		return sparkUnits(nil, schema)
	}
	message, _ := base64.StdEncoding.DecodeString(metadata[arrowSchemaKey])
	return arrowUnits(message)
}

// arrowUnits reads a schema message, or returns nil if it is damaged. Arrow's library is no use here:
// it allocates whatever lengths the message claims, and so can end the process.
func arrowUnits(message []byte) []time.Duration {
	const lengthBytes = 4
	if message = bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff")); len(message) < 2*lengthBytes {
		return nil
	}
	message = message[lengthBytes:]
	w := arrowWalk{fieldsLeft: len(message)}
	if err := w.message(arrowfb.Root(message)); err != nil {
		return nil
	}
	return w.units
}

type arrowWalk struct {
	units []time.Duration
	// fieldsLeft ends the walk of a message whose fields contain themselves.
	fieldsLeft int
}

func (w *arrowWalk) message(t arrowfb.Table) (err error) {
	defer resource.Recover(&err) // from an offset outside the message
	w.fields(t.Table(arrowfb.MessageHeader), arrowfb.SchemaFields, 0)
	if w.fieldsLeft <= 0 {
		return errOutside
	}
	return nil
}

// fields adds the leaves beneath the fields that a table lists, and reports whether it lists any.
func (w *arrowWalk) fields(t arrowfb.Table, list arrowfb.Slot, depth int) bool {
	if depth > maxDepth {
		return false
	}
	for i := int64(0); i < t.Len(list) && w.fieldsLeft > 0; i++ {
		w.fieldsLeft--
		field := t.At(list, i)
		switch {
		case w.fields(field, arrowfb.FieldChildren, depth+1):
		case field.Byte(arrowfb.FieldTypeKind) == arrowfb.Duration:
			units, duration := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}, field.Table(arrowfb.FieldType)
			w.units = append(w.units, units[duration.Int16(arrowfb.DurationUnit, 1)])
		default:
			w.units = append(w.units, 0)
		}
	}
	return t.Len(list) > 0
}

// sparkUnits takes a type as Spark spells it in JSON: a name, or an object that holds other types.
func sparkUnits(units []time.Duration, t any) []time.Duration {
	switch t := t.(type) {
	case string:
		switch {
		case strings.HasPrefix(t, "interval year"), t == "interval month":
			return append(units, monthUnit)
		case strings.HasPrefix(t, "interval "):
			return append(units, time.Microsecond)
		}
		return append(units, 0)
	case []any:
		for _, field := range t {
			units = sparkUnits(units, field)
		}
	case map[string]any:
		parts := []any{t["fields"], t["elementType"], t["keyType"], t["valueType"], t["sqlType"]}
		if _, isField := t["name"]; isField {
			parts = []any{t["type"]}
		}
		return sparkUnits(units, parts)
	}
	return units
}

// durationOf returns the unit of the duration that a leaf holds, or zero.
func (p *schemaParser) durationOf(l *leaf) time.Duration {
	if l.typ.Kind != column.KindBigInt && l.typ.Kind != column.KindInteger {
		return 0
	}
	if units := p.units(); len(units) == p.leafCount && (units[l.index] == monthUnit) == (l.width == 4) {
		return units[l.index]
	}
	return 0
}

func (l *leaf) convertDurations(dst []column.IntervalValue, src physicalValues) error {
	counts := make([]int64, len(dst))
	if l.width == 8 {
		copy(resource.Cast[byte](counts), src.data)
	} else {
		convertEach(counts, resource.Cast[int32](src.data))
	}
	if l.unit != monthUnit {
		if err := l.toMicroseconds(counts); err != nil {
			return err
		}
	}
	for i, n := range counts {
		dst[i] = (column.IntervalValue{Micros: n})
		if l.unit == monthUnit {
			dst[i] = column.IntervalValue{Months: int32(n)}
		}
	}
	return nil
}
