package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Equal reports whether two expressions are written the same. One of a kind that this package does
// not define equals only itself.
func Equal(a, b Expr) bool {
	return a == b || sameNode(a, b) && slices.EqualFunc(a.Children(), b.Children(), Equal)
}

// sameNode compares two expressions apart from their operands.
func sameNode(a, b Expr) bool {
	switch a := a.(type) {
	case *Column:
		b, ok := b.(*Column)
		return ok && a.ID == b.ID
	case *Literal:
		b, ok := b.(*Literal)
		return ok && a.Value.Identical(b.Value)
	case *Param:
		b, ok := b.(*Param)
		return ok && a.Index == b.Index && a.Of.Equal(b.Of) &&
			(a.Place == b.Place || a.Place != nil && b.Place != nil && a.Place.Use == b.Place.Use && a.Place.Type.Equal(b.Place.Type))
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Func.Same(b.Func)
	case *Logic:
		b, ok := b.(*Logic)
		return ok && a.Or == b.Or
	case *Case:
		return is[*Case](b)
	case *Coalesce:
		return is[*Coalesce](b)
	case *In:
		return is[*In](b)
	case *Tagged:
		b, ok := b.(*Tagged)
		return ok && a.Tag == b.Tag
	}
	return false
}

func is[T Expr](e Expr) bool {
	_, ok := e.(T)
	return ok
}

// Hash returns a number that is the same for Equal expressions.
func Hash(e Expr) uint64 {
	const multiplier = 0x9e3779b97f4a7c15
	var h uint64
	switch e := e.(type) {
	case nil:
		return 0
	case *Column:
		h = uint64(e.ID)
	case *Literal:
		h = e.Value.Wide().Lo ^ xxh3.HashString(e.Value.Text())
	case *Param:
		h = ^uint64(e.Index)
	case *Call:
		h = xxh3.HashString(e.Func.Name)
	}
	for _, child := range e.Children() {
		h = (h^h>>32)*multiplier + Hash(child)
	}
	return (h + 1) * multiplier
}

// String spells e for plans and messages.
func String(e Expr) string {
	switch e := e.(type) {
	case nil:
		return ""
	case *Column:
		return e.Name
	case *Literal:
		return e.Value.SQL()
	case *Param:
		return fmt.Sprintf("$%d", e.Index+1)
	case *Tagged:
		return String(e.X)
	case fmt.Stringer:
		return e.String()
	}
	parts := make([]string, len(e.Children()))
	for i, child := range e.Children() {
		parts[i] = String(child)
	}
	switch e := e.(type) {
	case *Call:
		return e.Func.Format(parts)
	case *Logic:
		if e.Or {
			return "(" + strings.Join(parts, " OR ") + ")"
		}
		return "(" + strings.Join(parts, " AND ") + ")"
	case *Case:
		var text strings.Builder
		for ; len(parts) > 1; parts = parts[2:] {
			fmt.Fprintf(&text, " WHEN %s THEN %s", parts[0], parts[1])
		}
		return "CASE" + text.String() + " ELSE " + parts[0] + " END"
	case *Coalesce:
		return "coalesce(" + strings.Join(parts, ", ") + ")"
	case *In:
		return "(" + parts[0] + " IN (" + strings.Join(parts[1:], ", ") + "))"
	}
	return fmt.Sprintf("%T(%s)", e, strings.Join(parts, ", "))
}
