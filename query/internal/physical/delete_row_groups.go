package physical

import (
	"github.com/cairn/cairn/query/internal/plan"
)

// A DeleteRowGroups drops, unread, each row group whose zone maps show that all its rows pass the filter of the
// Scan beneath. That reads only the others, and for their rows the node falls back to its Delete.
type DeleteRowGroups struct{ *Delete }

func (n *DeleteRowGroups) Describe(f *plan.Formatter) string {
	return f.Renamed("DeleteRowGroups", n.Logical())
}

// deleteRowGroups applies to a delete that returns nothing, and whose rows a scan's filter alone chooses.
func (p *planner) deleteRowGroups(node plan.Node) plan.Node {
	n, ok := node.(*Delete)
	if !ok || len(n.Out) > 0 {
		return nil
	}
	if _, ok := n.Input.(*Scan); !ok {
		return nil
	}
	return &DeleteRowGroups{n}
}
