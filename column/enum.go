package column

import (
	"slices"
	"strings"
)

// An ENUM is a dictionary that is part of the type. A value is held as the position of its label, so it is
// compared, grouped, sorted and stored as a small integer. The labels are the names of the type's hidden children.

// Enum returns the type whose values are some labels, which must differ, in their order.
func Enum(labels ...string) Type {
	fields := make(Schema, len(labels))
	for i, label := range labels {
		fields[i].Name = label
	}
	return Type{Kind: KindEnum, children: &fields}
}

func (t Type) labels() Schema {
	if t.Kind != KindEnum || t.children == nil {
		return nil
	}
	return *t.children
}

// Labels returns those of an ENUM.
func (t Type) Labels() []string {
	labels := make([]string, len(t.labels()))
	for i, field := range t.labels() {
		labels[i] = field.Name
	}
	return labels
}

// sameParts reports whether two types of one kind have the same children, or the same labels in the same letter case.
func (t Type) sameParts(other Type) bool {
	if t.Kind == KindEnum {
		return slices.EqualFunc(t.labels(), other.labels(), func(a, b Field) bool { return a.Name == b.Name })
	}
	return t.Children().Equal(other.Children())
}

// WithoutEnums returns t with VARCHAR for each ENUM in it.
func (t Type) WithoutEnums() Type { return t.withTextFor(KindEnum) }

// Exported returns t as files and Go programs get it: with VARCHAR for each ENUM and TIMETZ, which they have no type for.
func (t Type) Exported() Type { return t.WithoutEnums().withTextFor(KindTimeTZ) }

func (t Type) withTextFor(kind Kind) Type {
	if !t.Contains(func(t Type) bool { return t.Kind == kind }) {
		return t
	}
	return t.WithLeaves(func(leaf Type) Type {
		if leaf.Kind == kind {
			return Varchar
		}
		return leaf
	})
}

func enumName(t Type) string {
	labels := t.Labels()
	for i, label := range labels {
		labels[i] = quoteLiteral(label)
	}
	return "ENUM(" + strings.Join(labels, ", ") + ")"
}

func enumFormatter(t Type) Formatter {
	labels := t.labels()
	return func(dst []byte, v *Vector, row int) []byte { return append(dst, labels[v.Int(row)].Name...) }
}

// searchedLabels is the most labels that are compared one by one, which spares a statement of one row a map.
const searchedLabels = 8

func enumParser(t Type) Parser {
	labels := t.labels()
	if len(labels) <= searchedLabels {
		return parserOf(func(text []byte) (int64, bool) {
			i := slices.IndexFunc(labels, func(label Field) bool { return label.Name == string(text) })
			return int64(max(i, 0)), i >= 0
		})
	}
	positions := make(map[string]int64, len(labels))
	for i, label := range labels {
		positions[label.Name] = int64(i)
	}
	return parserOf(func(text []byte) (int64, bool) {
		position, ok := positions[string(text)]
		return position, ok
	})
}
