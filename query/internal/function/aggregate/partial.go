package aggregate

import (
	"errors"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// This file splits an aggregate in two, for rollups: one function gives a group's partial state as a value, and another
// merges such values. States are stored, so docs/format.md fixes their forms, which partial_states.go writes and reads.

// An exporter is an accumulator whose states can leave it.
type exporter interface {
	Accumulator
	stateType() column.Type
	// exportStates resets out to the states of some groups.
	exportStates(groups []uint32, out *column.Vector)
	// mergeStates adds the state in each row of a flat vector to that row's group.
	mergeStates(states *column.Vector, groups []uint32) error
}

var errBadState = errors.New("a stored state of an aggregate is damaged")

func exporterOf(f *Func, memory *resource.Account) exporter {
	switch a := f.New(memory).(type) {
	case exporter:
		return a
	case byteStates:
		return &byteExporter{byteStates: a, newScratch: func() byteStates { return f.New(memory).(byteStates) }}
	}
	return nil
}

// Partial returns f with its state for a result, or nil if states of f cannot be merged in any order.
func (f *Func) Partial() *Func {
	if f.Ordered || f.Commonest {
		return nil
	}
	probe := exporterOf(f, nil)
	if probe == nil {
		return nil
	}
	defer probe.Free()
	state := probe.stateType()
	return &Func{
		Name: f.Name + "_state", Params: f.Params, Result: state, Empty: column.NullOf(state),
		SeesNulls: f.SeesNulls, Holistic: f.Holistic, IgnoresRepeats: f.IgnoresRepeats,
		New: func(memory *resource.Account) Accumulator {
			return &staged{exporter: exporterOf(f, memory), givesStates: true}
		},
	}
}

// Merging returns the aggregate of the results of Partial. It gives the result of f if final, and otherwise a state again.
func (f *Func) Merging(final bool) *Func {
	state := f.Partial().Result
	merging := &Func{Name: f.Name + "_merge", Params: []column.Type{state}, Result: f.Result, Empty: f.Empty, Holistic: f.Holistic}
	if !final {
		merging.Name, merging.Result, merging.Empty = f.Name+"_merge_state", state, column.NullOf(state)
	}
	merging.New = func(memory *resource.Account) Accumulator {
		return &staged{exporter: exporterOf(f, memory), takesStates: true, givesStates: !final}
	}
	return merging
}

// staged is an accumulator with states at one end or both.
type staged struct {
	exporter
	takesStates, givesStates bool
	flat                     column.Vector
}

func (s *staged) Update(args []*column.Vector, rows *Rows) error {
	if !s.takesStates {
		return s.exporter.Update(args, rows)
	}
	return s.mergeStates(args[0].Flatten(&s.flat), rows.Groups()[:rows.Len])
}

func (s *staged) Merge(other Accumulator, from, to []uint32) error {
	return s.exporter.Merge(other.(*staged).exporter, from, to)
}

func (s *staged) Finish(groups []uint32, out *column.Vector) error {
	if !s.givesStates {
		return s.exporter.Finish(groups, out)
	}
	s.exportStates(groups, out)
	return nil
}

// byteStates is an accumulator whose states are strings of bytes.
type byteStates interface {
	Accumulator
	appendState(dst []byte, group uint32) []byte
	// setState gives an empty group a state, and reports whether appendState can have written that.
	setState(group uint32, state []byte) bool
}

// A byteExporter merges states by setting them in a second accumulator, so that each function needs only its one Merge.
type byteExporter struct {
	byteStates
	newScratch func() byteStates
	scratch    byteStates
	from, to   []uint32
}

func (*byteExporter) stateType() column.Type { return column.Blob }

func (e *byteExporter) Merge(other Accumulator, from, to []uint32) error {
	return e.byteStates.Merge(other.(*byteExporter).byteStates, from, to)
}

func (e *byteExporter) exportStates(groups []uint32, out *column.Vector) {
	out.Reset(column.Blob, len(groups))
	var state []byte
	for i, group := range groups {
		state = e.appendState(state[:0], group)
		out.SetBytes(i, state)
	}
}

func (e *byteExporter) mergeStates(states *column.Vector, groups []uint32) error {
	if e.scratch == nil {
		e.scratch = e.newScratch()
	}
	defer e.scratch.Free()
	e.scratch.Grow(len(groups) + 1)
	e.from, e.to = e.from[:0], e.to[:0]
	spans := column.Values[column.Span](states)
	for row, group := range groups {
		if group == Discard {
			continue
		}
		if !e.scratch.setState(uint32(row+1), spans[row].In(states.Heap)) {
			return errBadState
		}
		e.from, e.to = append(e.from, uint32(row+1)), append(e.to, group)
	}
	if len(e.from) == 0 {
		return nil
	}
	return e.byteStates.Merge(e.scratch, e.from, e.to)
}
