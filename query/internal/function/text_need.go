package function

import "github.com/cairn/cairn/column"

// A needFinder tells, from the other arguments of a function, how much it reads of its first.
type needFinder func(others []column.Value) column.TextNeed

// TextNeed returns how much of its first argument f reads, given the others.
func (f *Scalar) TextNeed(others []column.Value) column.TextNeed {
	if f.need == nil {
		return column.WholeTexts
	}
	return f.need(others)
}

// readingLengths marks a function that looks only at the number of bytes in a string.
func (f Scalar) readingLengths() Scalar {
	f.need = func([]column.Value) column.TextNeed { return column.TextLengths }
	return f
}

// readingStart marks a function whose other arguments are a count of characters, perhaps after a position. It looks
// no further than they reach, if they are positive.
func (f Scalar) readingStart() Scalar {
	f.need = func(others []column.Value) column.TextNeed {
		characters := int64(1)
		for _, v := range others {
			if v.IsNull() || v.Int() < 1 || v.Int() > column.MaxTextNeed-characters {
				return column.WholeTexts
			}
			characters += v.Int() - 1
		}
		return column.TextNeed(characters)
	}
	return f
}
