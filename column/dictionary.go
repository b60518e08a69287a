package column

// A Dictionary is an immutable snapshot of a list of strings that only grows. It stays valid for as
// long as it is referred to, and is safe for concurrent use.
//
// It may hold strings that no live row uses, so it never answers a query alone.
type Dictionary interface {
	// ID is the same for all snapshots of one list, and is never used for another in this process.
	// What was computed per code therefore stays true under one ID, whatever the length.
	ID() DictionaryID
	// Entries returns a flat vector without NULLs, whose row i is the string with code i.
	Entries() *Vector
	// Unique reports whether different codes always mean different strings.
	Unique() bool
	// Lookup returns the code of a string. Only a Unique dictionary need find it.
	Lookup(value []byte) (code uint32, ok bool)
	// Ranks returns, for each code, a number below the length that sorts as its string does.
	// Equal strings have equal ranks. The caller must not change them.
	Ranks() []uint32
}

// DictionaryID tells dictionaries apart. Zero names none.
type DictionaryID uint64

// A TransientDictionary is a large one whose memory no query accounts for, such as that of a cached segment. Whoever
// keeps rows must not keep it alive, so copies of its vectors take the strings and not the codes.
type TransientDictionary interface {
	Dictionary
	Transient()
}

// HasTransientCodes reports whether v is Coded with a TransientDictionary.
func (v *Vector) HasTransientCodes() bool {
	_, transient := v.Dict.(TransientDictionary)
	return transient
}
