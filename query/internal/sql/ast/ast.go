// Package ast declares the syntax tree of Cairn's SQL dialect. The parser builds it from text and the Frame API from
// method calls; the binder alone gives it meaning. A tree is never changed once built, so trees may share nodes.
//
// Names are kept as written. Comparing them without regard to case is the binder's job.
package ast

// Pos is a place in SQL text. The zero Pos is no place, which is where nodes built without text are.
type Pos int32

// At returns the Pos of a byte offset.
func At(offset int) Pos { return Pos(offset + 1) }

// Offset returns the byte offset of p, if it has one.
func (p Pos) Offset() (offset int, ok bool) { return int(p) - 1, p > 0 }

// Position makes every struct that embeds a Pos a Node.
func (p Pos) Position() Pos { return p }

// Node is any part of a tree.
type Node interface{ Position() Pos }

// Ident is a name and where it was written. The zero Ident is an absent name.
type Ident struct {
	Pos
	Name string
}

// ObjectName names a table, view, index or dictionary.
type ObjectName struct {
	Pos
	Schema string // empty unless written
	Name   string
}

// TypeName is a type as written.
type TypeName struct {
	Pos
	// Name has its words joined by single spaces, as in "double precision". It is "LIST" for T[].
	Name      string
	Schema    string   // empty unless written
	Labels    []string // not nil for an ENUM
	Modifiers []int    // the 10 and 2 of DECIMAL(10, 2), or the length of an array
	// Collation is that of a column's definition.
	Collation string
	Children  []TypeField // the element of a list, the key and value of a map, or the fields of a struct
}

// TypeField is a child of a nested type. Only the fields of a struct have names.
type TypeField struct {
	Name string
	Type *TypeName
}

// Option is a named setting in a list, such as one of COPY. Value is nil for a bare name.
type Option struct {
	Name  Ident
	Value Expr
}
