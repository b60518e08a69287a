//go:build cgo

package main

const (
	peers    = "DuckDB leaves a row's peers out of a RANGE frame that ends at 0 PRECEDING"
	lateral  = "DuckDB drops the one row that an aggregate in a LATERAL subquery gives for no input"
	emptySet = "DuckDB does not make NULL NOT IN, or NULL = ALL, true for a correlated subquery without rows"
	scale    = "DuckDB cuts the scale of a UNION of decimals that needs over 38 digits"
)

// explained has the differences that were traced to their cause, by the checksum of the query.
var explained = map[uint32]string{
	0x8bddfa9e: peers,    // seed 1
	0xf73c204f: lateral,  // seed 4
	0x34e5f25:  scale,    // seed 5
	0x3f976924: emptySet, // seed 55
	0xbd0920e2: emptySet, // seed 81
	0x80b51dc6: lateral,  // seed 196
	0x27625853: scale,    // seed 276
	0xdff8829e: peers,    // seed 10024
	0xb1ef859b: scale,    // seed 10262
	0x8ef7fcb:  scale,    // seed 11102
	0x4ce7d5d1: peers,    // seed 11198
	0xb975062d: emptySet, // seed 70026
}
