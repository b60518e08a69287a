package pgvalue

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
)

// Parameter is Read, but a number keeps the digits that it has, since it may be compared rather than stored.
func (c *Codec) Parameter(t column.Type, oid uint32, inBinary bool, data []byte) (column.Value, error) {
	if oid != pgtype.NumericOID || data == nil {
		return c.Read(t, oid, inBinary, data)
	}
	number, err := c.Read(column.Varchar, oid, inBinary, data)
	if err != nil {
		return number, err
	}
	_, fraction, _ := strings.Cut(number.Text(), ".")
	if len(fraction) <= column.MaxPrecision && !strings.ContainsAny(number.Text(), "eEnN") {
		digits := len(strings.TrimLeft(number.Text(), "+-")) - min(len(fraction), 1)
		t = column.Decimal(min(max(digits, 1), column.MaxPrecision), len(fraction))
	} else {
		t = column.Double
	}
	return c.Read(t, oid, false, []byte(number.Text()))
}

// Read returns the value of type t that a client has sent as an OID, by the rule for loads. Nil data is NULL.
func (c *Codec) Read(t column.Type, oid uint32, inBinary bool, data []byte) (v column.Value, err error) {
	defer func() { err = sqlstate.Ensure(err, sqlstate.InvalidTextRepresentation) }()
	defer resource.Recover(&err)
	if data == nil {
		return column.NullOf(t), nil
	}
	rule := convert.Rule{Zone: c.Zone}
	switch sent := postgres.TypeOf(oid); {
	case sent.Kind == column.KindList:
		return c.readArray(t, oid, inBinary, data)
	case inBinary && sent.IsInteger() && len(data) == int(postgres.ScalarFor(sent).Size):
		n := int64(int8(data[0]))
		for _, b := range data[1:] {
			n = n<<8 | int64(b)
		}
		return rule.Value(column.NewInt(sent, n), t)
	case sent.Kind == column.KindBlob:
		if !inBinary {
			err = c.typeMap().Scan(oid, pgtype.TextFormatCode, data, &data)
		}
		return column.NewText(column.Blob, string(data)), err
	case inBinary && oid == pgtype.JSONBOID:
		data = bytes.TrimPrefix(data, []byte{1}) // its version
	case inBinary && sent.Class() != column.ClassBytes:
		if data, err = c.binaryAsText(oid, data); err != nil {
			return v, err
		}
	}
	text := string(data)
	if day, early := strings.CutSuffix(text, " BC"); early && t.IsMoment() {
		day, clock, _ := strings.Cut(day, " ")
		text = strings.TrimSpace(day + " (BC) " + clock)
	}
	if !t.IsNested() {
		return rule.Parse(t, text)
	}
	if v, err = rule.Parse(column.JSON, text); err != nil {
		return v, err
	}
	return rule.Value(v, t)
}

func (c *Codec) binaryAsText(oid uint32, data []byte) ([]byte, error) {
	types := c.typeMap()
	known, ok := types.TypeForOID(oid)
	if !ok {
		return nil, sqlstate.FeatureNotSupported.Errorf("the binary form of the type with OID %d is not supported", oid)
	}
	value, err := known.Codec.DecodeValue(types, oid, pgtype.BinaryFormatCode, data)
	if err != nil {
		return nil, err
	}
	if infinite, ok := value.(pgtype.InfinityModifier); ok {
		return []byte(infinite.String()), nil
	}
	return types.Encode(oid, pgtype.TextFormatCode, value, []byte{})
}

var errNoArray = errors.New("the value is not an array of one dimension")

func (c *Codec) readArray(t column.Type, oid uint32, inBinary bool, data []byte) (column.Value, error) {
	var elements [][]byte
	var err error
	element, _ := postgres.OID(postgres.TypeOf(oid).Element())
	if inBinary {
		element, elements, err = splitBinaryArray(data)
	} else {
		elements, err = c.splitTextArray(data)
	}
	if t.Kind != column.KindList {
		err = cmp.Or(err, errNoArray)
	}
	items := make([]column.Value, len(elements))
	for i := 0; i < len(elements) && err == nil; i++ {
		items[i], err = c.Read(t.Element(), element, inBinary, elements[i])
	}
	if err != nil {
		return column.Value{}, err
	}
	return column.NewNested(t, items), nil
}

func (c *Codec) splitTextArray(data []byte) (elements [][]byte, _ error) {
	var array pgtype.Array[pgtype.Text]
	if err := c.typeMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, data, &array); err != nil || len(array.Dims) > 1 {
		return nil, cmp.Or(err, errNoArray)
	}
	elements = make([][]byte, len(array.Elements))
	for i, item := range array.Elements {
		if item.Valid {
			elements[i] = append([]byte{}, item.String...)
		}
	}
	return elements, nil
}

// splitBinaryArray takes no count on trust, so a few bytes cannot ask for much memory.
func splitBinaryArray(data []byte) (oid uint32, elements [][]byte, _ error) {
	const header, dimension = 12, 8
	if len(data) < header || order.Uint32(data) > 1 || len(data) < header+dimension*int(order.Uint32(data)) {
		return 0, nil, errNoArray
	}
	oid, count := order.Uint32(data[8:]), 0
	if postgres.TypeOf(oid).Kind == column.KindList {
		return 0, nil, errNoArray
	}
	if order.Uint32(data) == 1 {
		count = int(order.Uint32(data[header:]))
	}
	elements, rest, whole := CutSized(nil, data[header+dimension*order.Uint32(data):], count)
	if !whole || len(rest) > 0 {
		return 0, nil, errNoArray
	}
	return oid, elements, nil
}

// CutSized undoes AppendSized for some values. It reports whether the data has them all.
func CutSized(values [][]byte, data []byte, count int) (_ [][]byte, rest []byte, whole bool) {
	for range count {
		if len(data) < 4 {
			return values, data, false
		}
		length := int(int32(order.Uint32(data)))
		if data = data[4:]; length > len(data) {
			return values, data, false
		}
		if length < 0 {
			values = append(values, nil)
		} else {
			values, data = append(values, data[:length]), data[length:]
		}
	}
	return values, data, true
}
