package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/cairn/cairn/column"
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

// The slots of the tables in Arrow's Message.fbs and Schema.fbs that lead to a duration's unit, and the number of that type.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldTypeKind = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0
	durationKind  = 18
)

// arrowUnits reads a schema message, or returns nil if it is damaged. Arrow's library is no use here:
// it allocates whatever lengths the message claims, and so can end the process.
func arrowUnits(message []byte) []time.Duration {
	const lengthBytes = 4
	if message = bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff")); len(message) < 2*lengthBytes {
		return nil
	}
	message = slices.Clip(message[lengthBytes:])
	w := arrowWalk{fieldsLeft: len(message)}
	if err := w.message(flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}); err != nil {
		return nil
	}
	return w.units
}

type arrowWalk struct {
	units []time.Duration
	// fieldsLeft ends the walk of a message whose fields contain themselves.
	fieldsLeft int
}

func slot(number int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*number) }

func tableIn(t flatbuffers.Table, number int) (inner flatbuffers.Table) {
	t.Union(&inner, flatbuffers.UOffsetT(t.Offset(slot(number))))
	return inner
}

func (w *arrowWalk) message(t flatbuffers.Table) (err error) {
	defer resource.Recover(&err) // from an offset outside the message
	w.fields(tableIn(t, messageHeader), schemaFields, 0)
	if w.fieldsLeft <= 0 {
		return errOutside
	}
	return nil
}

// fields adds the leaves beneath the fields that a table lists, and reports whether it lists any.
func (w *arrowWalk) fields(t flatbuffers.Table, number, depth int) bool {
	list := flatbuffers.UOffsetT(t.Offset(slot(number)))
	if list == 0 || depth > maxDepth {
		return false
	}
	for i := 0; i < t.VectorLen(list) && w.fieldsLeft > 0; i++ {
		w.fieldsLeft--
		field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(list) + flatbuffers.UOffsetT(4*i))}
		switch {
		case w.fields(field, fieldChildren, depth+1):
		case field.GetByteSlot(slot(fieldTypeKind), 0) == durationKind:
			units, duration := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}, tableIn(field, fieldType)
			w.units = append(w.units, units[duration.GetInt16Slot(slot(durationUnit), 1)])
		default:
			w.units = append(w.units, 0)
		}
	}
	return t.VectorLen(list) > 0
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
		if dst[i] = (column.IntervalValue{Micros: n}); l.unit == monthUnit {
			dst[i] = column.IntervalValue{Months: int32(n)}
		}
	}
	return nil
}
