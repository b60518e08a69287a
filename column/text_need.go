package column

// A TextNeed says how much of some strings their reader looks at, so that a source need not decode the rest. A source
// may ignore it. A number above zero asks for that many characters from the start: what follows them may be cut off
// at any byte.
type TextNeed int

const (
	// WholeTexts is the strings as they are.
	WholeTexts TextNeed = 0
	// TextLengths is only their numbers of bytes. Any strings of the same lengths will do.
	TextLengths TextNeed = -1
	// MaxTextNeed is the most characters that a TextNeed may ask for.
	MaxTextNeed = 32
)

// With returns a need that includes both.
func (n TextNeed) With(other TextNeed) TextNeed {
	if n == other || n > 0 && other > 0 {
		return max(n, other)
	}
	return WholeTexts
}
