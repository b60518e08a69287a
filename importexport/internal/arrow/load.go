package arrow

import (
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/convert"
)

// Into returns the rows of a source from NewSource with the types that its columns have in a table.
func Into(rows column.Source, table column.Schema, zone *time.Location) column.Source {
	s := *rows.(*source)
	columns := make([]convert.Column, len(s.schema))
	for i, target := range s.aimAt(&format.Input{Target: table, Zone: zone}) {
		columns[i] = (convert.Column{Field: s.schema[i], From: i})
		if target >= 0 {
			columns[i].Field = table[target]
		}
	}
	return convert.Rule{Zone: zone}.Source(s.name, &s, columns)
}

// aimAt lets the columns that go into a table have the resolution that it declares. It returns their positions there.
func (s *source) aimAt(in *format.Input) []int {
	names := make([]string, len(s.schema))
	for i, field := range s.schema {
		names[i] = field.Name
	}
	targets := in.TargetsOf(names)
	s.schema, s.rounds, s.zone = slices.Clone(s.schema), make([]bool, len(targets)), in.Zone
	for i, target := range targets {
		if target >= 0 {
			t := in.Target[target].Type
			s.schema[i].Type = withNanoseconds(s.schema[i].Type, t)
			s.rounds[i] = t.Contains(func(part column.Type) bool { return part.IsMoment() || part.Kind == column.KindInterval })
		}
	}
	return targets
}

// withNanoseconds makes TIMESTAMP_NS of each TIMESTAMPTZ that goes into one, since the arrays may be that fine.
func withNanoseconds(t, target column.Type) column.Type {
	switch {
	case t.Kind == column.KindTimestampTZ && target.Kind == column.KindTimestampNS:
		return target
	case !t.IsNested() || t.Kind != target.Kind:
		return t
	case t.Kind == column.KindList:
		return column.List(withNanoseconds(t.Element(), target.Element()))
	case t.Kind == column.KindMap:
		entry := withNanoseconds(t.Element(), target.Element()).Children()
		return column.Map(entry[0].Type, entry[1].Type)
	}
	fields := slices.Clone(t.Children())
	for i, field := range fields {
		if at := target.Children().Index(field.Name); at >= 0 {
			fields[i].Type = withNanoseconds(field.Type, target.Children()[at].Type)
		}
	}
	return column.Struct(fields...)
}

// nanosecondsIn returns the TIMESTAMP_NS that the clocks of a zone show at an instant, which counts in some unit.
func nanosecondsIn(zone *time.Location, instant int64, unit time.Duration) (int64, bool) {
	perSecond := int64(time.Second / unit)
	seconds := instant / perSecond
	if seconds > 1<<40 || seconds < -1<<40 { // far out of range, and of what a time.Time holds
		return 0, false
	}
	m := column.MomentOf(time.Unix(seconds, instant%perSecond*int64(unit)).UTC())
	return convert.Rule{Zone: zone}.Moment(m, column.KindTimestampNS)
}
