package spill

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
)

// A File keeps batches with the same columns in a file, which it makes when first needed. They are
// written as they lie in memory, so codes and lanes stay narrow; dictionaries stay in memory.
// It is safe for concurrent use.
type File struct {
	dir     *resource.SpillDir
	Columns []*expr.Column

	mu           sync.Mutex
	file         *resource.SpillFile
	dictionaries []column.Dictionary
	numberOf     map[column.DictionaryID]int
}

// An Extent is where a batch lies in a File, in words.
type Extent struct{ Start, End int64 }

// NewFile returns an empty file for batches of some columns.
func NewFile(x *pipeline.Execution, columns []*expr.Column) *File {
	return &File{dir: x.SpillDir, Columns: columns}
}

// Close deletes the file, if one was made.
func (s *File) Close() {
	if s.file != nil {
		s.file.Close()
		s.file = nil
	}
}

// numberDictionary returns the number by which the file refers to a dictionary. Dictionaries only grow, so the
// longest snapshot of each serves for all batches.
func (s *File) numberDictionary(d column.Dictionary) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	number, ok := s.numberOf[d.ID()]
	if !ok {
		if s.numberOf == nil {
			s.numberOf = make(map[column.DictionaryID]int)
		}
		number, s.numberOf[d.ID()], s.dictionaries = len(s.dictionaries), len(s.dictionaries), append(s.dictionaries, d)
	} else if d.Entries().Len > s.dictionaries[number].Entries().Len {
		s.dictionaries[number] = d
	}
	return number
}

// A Writer gathers batches for one write, on one goroutine.
type Writer struct {
	*File
	words   []uint64
	compact []column.Vector // by column
}

// add encodes a batch whose rows are all live, and returns its extent within what flush will write.
func (w *Writer) add(b *column.Batch) Extent {
	start := len(w.words)
	w.words = append(w.words, uint64(b.Len))
	if w.compact == nil {
		w.compact = make([]column.Vector, len(b.Columns))
	}
	for i, v := range b.Columns {
		if v.HasTransientCodes() || !v.HasOffsets() && (v.Form == column.Constant || v.Type.Class() >= column.ClassBytes) {
			w.compact[i].Concat(v.Type, b.Columns[i:i+1]) // flat or narrow, with a heap of only its own strings
			v = &w.compact[i]
		}
		w.addVector(v)
	}
	return Extent{int64(start), int64(len(w.words))}
}

// addVector appends: form and lane, rows, base, spread, dictionary, NULLs, elements, heap, children.
func (w *Writer) addVector(v *column.Vector) {
	dictionary := 0
	if v.Form == column.Coded {
		dictionary = w.numberDictionary(v.Dict)
	}
	w.words = append(w.words, uint64(v.Form)<<8|uint64(v.Lane), uint64(v.Len), uint64(v.Base), v.Spread, uint64(dictionary))
	for _, bytes := range [...][]byte{resource.Cast[byte](v.Nulls), column.Values[byte](v), v.Heap} {
		start, words := len(w.words)+1, (len(bytes)+7)/8
		w.words = slices.Grow(append(w.words, uint64(len(bytes))), words)[:start+words]
		copy(resource.Cast[byte](w.words[start:]), bytes)
	}
	for _, child := range v.Children {
		w.addVector(child)
	}
}

// flush writes the batches that were added, and returns where the first starts.
func (w *Writer) flush() (start int64, err error) {
	w.mu.Lock()
	if w.file == nil {
		w.file, err = w.dir.Create()
	}
	w.mu.Unlock()
	if err != nil {
		return 0, err
	}
	offset, err := w.file.Append(resource.Cast[byte](w.words))
	w.words = w.words[:0]
	return offset / 8, err
}

// Write writes one batch, whose rows are all live, and returns where it lies.
func (w *Writer) Write(b *column.Batch) (Extent, error) {
	size := w.add(b).End
	start, err := w.flush()
	return Extent{start, start + size}, err
}

// A Reader reads batches on one goroutine, after all writing is over. The zero value is ready.
type Reader struct {
	buffer, words []uint64
	batch         column.Batch
}

// read returns a batch that is valid until the next call.
func (r *Reader) read(s *File, at Extent) (*column.Batch, error) {
	r.buffer = slices.Grow(r.buffer[:0], int(at.End-at.Start))[:at.End-at.Start]
	if err := s.file.ReadAt(resource.Cast[byte](r.buffer), 8*at.Start); err != nil {
		return nil, err
	}
	r.batch.SetWidth(len(s.Columns))
	r.batch.Len, r.words = int(r.buffer[0]), r.buffer[1:]
	for i, v := range r.batch.Columns {
		r.readVector(s, v, s.Columns[i].Of)
	}
	return &r.batch, nil
}

func (r *Reader) readVector(s *File, v *column.Vector, t column.Type) {
	header := r.words[:5]
	r.words = r.words[len(header):]
	form, rows := column.Form(header[0]>>8), int(header[1])
	if form == column.Flat {
		v.Reset(t, rows)
	} else {
		v.ResetNarrow(t, rows, column.Lane(header[0]), int64(header[2]), header[3])
	}
	if form == column.Coded {
		v.SetDictionary(t, s.dictionaries[header[4]])
	}
	if nulls := r.readBytes(); len(nulls) > 0 {
		v.Nulls = resource.Cast[uint64](nulls)
	}
	copy(column.Values[byte](v), r.readBytes())
	v.Heap = r.readBytes()
	for i, child := range v.Children {
		r.readVector(s, child, t.Children()[i].Type)
	}
}

func (r *Reader) readBytes() []byte {
	size := int(r.words[0])
	bytes := resource.Cast[byte](r.words[1:])[:size:size]
	r.words = r.words[1+(size+7)/8:]
	return bytes
}
