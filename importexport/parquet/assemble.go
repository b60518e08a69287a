package parquet

import (
	"fmt"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

// An assembler builds the vectors of a node from its leaves.
type assembler struct {
	*node
	// first reads the first leaf beneath the node. Its levels give the node's shape.
	first   *leafReader
	members []*assembler

	out     column.Vector
	vectors []*column.Vector
	spans   []column.Span
	nulls   bitmap.Mask
	maps    format.MapRepairer
}

// newAssembler also adds the readers of the node's leaves to a list.
func newAssembler(n *node, w *workspace, nested bool, leaves *[]*leafReader) *assembler {
	a, first := &assembler{node: n, vectors: make([]*column.Vector, len(n.children))}, len(*leaves)
	if n.leaf != nil {
		*leaves = append(*leaves, newLeafReader(n.leaf, w, nested))
	}
	for _, child := range n.children {
		a.members = append(a.members, newAssembler(child, w, true, leaves))
	}
	a.first = (*leaves)[first]
	return a
}

// read returns the node's part of the table's next rows.
func (a *assembler) read(rows int) (_ *column.Vector, err error) {
	if a.leaf != nil {
		return a.first.read(int64(rows))
	}
	for i, member := range a.members {
		if a.vectors[i], err = member.read(rows); err != nil {
			return nil, err
		}
	}
	count, elements, err := a.shape()
	if err != nil {
		return nil, err
	}
	for _, v := range a.vectors {
		if v.Len != elements {
			return nil, errLevels
		}
	}
	column.Wrap(&a.out, a.typ, a.spans)
	a.out.Len, a.out.Children = count, a.vectors
	if a.nulls.Any() {
		a.out.Nulls = a.nulls[:bitmap.Words(count)]
	}
	if a.typ.Kind == column.KindMap {
		err = a.maps.Repair(&a.out)
	}
	return &a.out, err
}

// shape finds the NULLs and a list's spans. It returns the number of rows of the node and of its children.
func (a *assembler) shape() (rows, elements int, err error) {
	definitions, repetitions := a.first.definitions, a.first.repetitions
	isList, element := a.typ.Class() == column.ClassList, a.children[0].levels
	a.spans, a.nulls = a.spans[:0], a.nulls.Cleared(len(definitions))
	for i, definition := range definitions {
		if a.startsRow(definition, repetitions[i]) {
			if definition < a.definition {
				a.nulls.Set(rows)
			}
			rows++
			if isList {
				a.spans = append(a.spans, column.NewSpan(elements, 0))
			}
		}
		if !element.startsRow(definition, repetitions[i]) {
			continue
		}
		elements++
		if rows == 0 {
			return 0, 0, errLevels
		}
		if isList {
			last := a.spans[rows-1]
			if last.Len() == column.MaxValueBytes {
				return 0, 0, fmt.Errorf("a list is longer than the limit of %d elements", column.MaxValueBytes)
			}
			a.spans[rows-1] = column.NewSpan(last.Start(), last.Len()+1)
		}
	}
	return rows, elements, nil
}
