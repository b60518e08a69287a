package function

import (
	"errors"
	"time"

	"github.com/cairn/cairn/column"
)

// The layout of a UUID is that of RFC 9562. Int128FromUUID flips the top bit, so that the order is that of the bytes.
const (
	uuidTopBit  = -1 << 63
	uuidVariant = 2 << 62
)

func randomUUIDs(out *column.Vector) {
	ids := column.Values[column.Int128](out)
	for i, bits := range ids {
		ids[i] = column.Int128{Hi: bits.Hi&^0xf000 | 4<<12, Lo: bits.Lo>>2 | uuidVariant}
	}
}

// timedUUIDs makes those of version 7, which begin with the milliseconds since 1970.
func timedUUIDs(out *column.Vector) {
	ids, start := column.Values[column.Int128](out), time.Now().UnixMilli()<<16^uuidTopBit|7<<12
	for i, bits := range ids {
		ids[i] = column.Int128{Hi: start | bits.Hi&0xfff, Lo: bits.Lo>>2 | uuidVariant}
	}
}

func uuidVersion(id column.Int128) int64 { return id.Hi >> 12 & 15 }

func uuidTimestamp(id column.Int128) (int64, error) {
	if uuidVersion(id) != 7 {
		return 0, errors.New("the UUID is not of version 7")
	}
	return int64(uint64(id.Hi^uuidTopBit)>>16) * 1000, nil
}
