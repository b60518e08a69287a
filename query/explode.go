package query

// Explode gives a row for each element of a list, beside the row's other columns. The element and
// its position, from 1, go to the columns named value and index; an empty name leaves one out.
// A row whose list is empty or NULL is dropped.
func (f Frame) Explode(list Expr, index, value string) Frame {
	return f.withNamed(Call("generate_subscripts", list, 1).As(index), list.Unnest().As(value))
}

// ExplodeMap is Explode for the keys and values of a map.
func (f Frame) ExplodeMap(entries Expr, key, value string) Frame {
	return f.withNamed(entries.MapKeys().Unnest().As(key), entries.MapValues().Unnest().As(value))
}

func (f Frame) withNamed(first, second Expr) Frame {
	switch {
	case first.alias == "":
		return f.With(second)
	case second.alias == "":
		return f.With(first)
	}
	return f.With(first, second)
}
