package segment

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/catalog"
)

// An inputKey is a column, and what is wanted of it if it is JSON.
type inputKey struct {
	index int
	path  column.JSONPath
}

// An input is a column of a row group, ready to be read: a segment, a constant or the row ids.
type input struct {
	inputKey
	loaded bool
	// narrowed says that it gives only its path of each document.
	narrowed bool

	root       *node
	late       *compress.LateFault
	fields     []*input // of a shell
	dictionary column.Dictionary
	pages      *dict.Dict // in place of the dictionary
	constant   *column.Value
	firstRowID int64
	rows       int
}

// load does nothing if it has been done for this row group.
func (in *input) load(g RowGroup, demand Demand) error {
	if in.loaded {
		return nil
	}
	*in = input{inputKey: in.inputKey, rows: g.Rows()}
	if in.index == catalog.RowID {
		in.firstRowID = g.FirstRowID()
	} else if m := g.Meta(in.index); m.IsConstant() {
		in.constant = &m.Min
	} else if err := in.loadSegment(g, m, demand); err != nil {
		return err
	}
	in.loaded = true
	return nil
}

func (in *input) loadSegment(g RowGroup, m *Meta, demand Demand) error {
	s, err := g.Segment(in.index)
	if err != nil {
		return err
	}
	in.root, in.late = s.root, s.late
	x, coded := s.root.values.(codes)
	if s.root.rows != in.rows || coded != m.UsesDictionary {
		return fmt.Errorf("%w: it is not the one that its row group describes", ErrDamaged)
	}
	if s.root.values == (shell{}) {
		return in.loadFields(g)
	}
	if !coded {
		in.root = s.root.narrowTo(in.path, demand.Rows)
		in.narrowed = in.root != s.root
		return nil
	}
	entries, err := in.loadDictionary(g, demand)
	if err != nil {
		return err
	}
	if x.Base < 0 || x.Max() >= int64(entries) {
		return fmt.Errorf("%w: it has codes from %d to %d, and its dictionary %d entries", ErrDamaged, x.Base, x.Max(), entries)
	}
	return nil
}

// fault returns the damage that reading has found. What was read is then wrong.
func (in *input) fault() error {
	if err := in.late.Err(); err != nil {
		return &ReadError{in.index, err}
	}
	return firstFault(in.fields)
}

func firstFault(inputs []*input) error {
	for _, in := range inputs {
		if err := in.fault(); err != nil {
			return err
		}
	}
	return nil
}

func (in *input) read(v *column.Vector, rows *selection) {
	switch {
	case in.root != nil:
		rows.dictionary = in.dictionary
		in.root.read(v, rows)
		for i, field := range in.fields {
			field.read(v.Children[i], rows)
		}
	case in.constant != nil:
		v.ResetConstant(*in.constant, rows.count)
	default:
		in.readRowIDs(v, rows)
	}
}

func (in *input) readRowIDs(v *column.Vector, rows *selection) {
	rows.readPositions(v, in.rows)
	v.Base = in.firstRowID
}

// slowToDecode reports whether a row costs so much that dead ones should be left out.
func (in *input) slowToDecode() bool {
	if in.root == nil {
		return false
	}
	switch in.root.values.(type) {
	case integers, codes, floats, *localDictionary:
		return false
	}
	return true
}
