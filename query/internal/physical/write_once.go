package physical

import (
	"slices"

	"github.com/cairn/cairn/query/internal/plan"
)

// An Update deletes each row and appends its replacement.
type Update struct {
	*plan.Update
	// Deduplicate drops the input's rows whose id it has met before.
	Deduplicate bool
}

// An UpdateColumns has values only for the assigned columns. Where enough rows of a row group change, it
// rewrites just those columns of the group. For other rows it falls back to its Update.
type UpdateColumns struct{ *Update }

// A Delete marks each row as deleted.
type Delete struct {
	*plan.Delete
	// Deduplicate is as in Update.
	Deduplicate bool
}

// writeOnce sees to it that a row which the input names twice changes once, as in UPDATE ... FROM with two matches.
func (p *planner) writeOnce(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Update:
		update := &Update{Update: n, Deduplicate: mayRepeatRows(n.Input)}
		if slices.Contains(n.Row, nil) {
			return &UpdateColumns{update}
		}
		return update
	case *plan.Delete:
		return &Delete{Delete: n, Deduplicate: mayRepeatRows(n.Input)}
	}
	return nil
}

func mayRepeatRows(root plan.Node) (repeats bool) {
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *Join:
			repeats = repeats || n.Kind <= plan.Full
		case *plan.Unnest:
			repeats = true
		}
	})
	return repeats
}

func (n *Update) Logical() plan.Node { return n.Update }
func (n *Delete) Logical() plan.Node { return n.Delete }

func (n *Update) Describe(f *plan.Formatter) string {
	return f.Renamed("Update", n.Update) + flag(n.Deduplicate, "each row once")
}

func (n *UpdateColumns) Describe(f *plan.Formatter) string {
	return f.Renamed("UpdateColumns", n.Logical()) + flag(n.Deduplicate, "each row once")
}

func (n *Delete) Describe(f *plan.Formatter) string {
	return f.Renamed("Delete", n.Delete) + flag(n.Deduplicate, "each row once")
}
