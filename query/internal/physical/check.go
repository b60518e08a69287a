package physical

import (
	"errors"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
)

// check is plan.Check, and also verifies that each shortcut stands where it gives the right answer.
// The plan may still be logical in part.
func check(root plan.Node) error {
	faults := []error{plan.Check(root)}
	var visit func(parent, node plan.Node)
	visit = func(parent, node plan.Node) {
		if fault := misplaced(parent, node); fault != "" {
			faults = append(faults, fmt.Errorf("%T: %s", node, fault))
		}
		for _, input := range node.Inputs() {
			visit(node, *input)
		}
	}
	visit(nil, root)
	return errors.Join(faults...)
}

// misplaced says what is wrong with a node in its place, or nothing.
func misplaced(parent, node plan.Node) string {
	if scan := ScanOf(node); scan != nil && scan.Need != column.NeedRows {
		if aggregate, ok := parent.(*HashAggregate); !ok || scan.Need > leastNeed(aggregate) {
			return "it gives less than the node above needs"
		}
	}
	switch n := node.(type) {
	case *TopNPerPartition:
		if _, ok := parent.(*plan.Window); !ok {
			return "it is not beneath a window"
		}
	case *DeleteRowGroups:
		if _, ok := n.Input.(*Scan); !ok || len(n.Out) > 0 {
			return "it drops rows that have to be read"
		}
	case *Join:
		if n.Scalar && len(n.Keys) > 0 || n.NullAware && (len(n.Keys) != 1 || n.Test != nil) {
			return "its keys do not suit its algorithm"
		}
	}
	return ""
}
