package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/resource"
)

// A framing says what stands between the rows of a file.
type framing uint8

const (
	byLine   framing = iota // line breaks, and no row has one
	bySpace                 // white space or nothing
	byCommas                // the rows are the elements of an array
)

// A rowKind says how a row becomes columns.
type rowKind uint8

const (
	keyed      rowKind = iota // an object, with a column for each key
	positional                // an array, with a column for each element
	bare                      // any value, as one column
)

// findFraming decides from the head of a file where its rows are.
func (s *source) findFraming() (err error) {
	memory := s.in.Memory
	c, err := chunk.Open(s.File, s.Settings, memory)
	if err != nil {
		return err
	}
	var head []byte
	defer func() {
		resource.Free(memory, head)
		err = errors.Join(err, c.Close())
	}()
	labelled := s.layout == columns || s.layout == index || s.layout == split
	for length := chunk.HeadBytes; ; length = min(4*length, s.Settings.RecordBytes+1) {
		if head, err = c.Fill(head, length); err != nil {
			return err
		}
		if c.Ended() || !labelled && s.headSuffices(head) {
			break
		}
		if length > s.Settings.RecordBytes {
			return fmt.Errorf("%s: the first value is longer than %d bytes; raise max_line_size, or use the layout lines or records", s.File.Name, s.Settings.RecordBytes)
		}
	}
	s.Size, s.Line = c.TextSize(), 1
	start := jsonscan.SpaceEnd(head, 0)
	end := extent(head, start)
	lone := end != failed && c.Ended() && jsonscan.SpaceEnd(head, end) == len(head)
	if labelled || lone && head[start] == '{' && s.layout == auto && s.mayBeFrame {
		if done, err := s.transpose(head); done || err != nil {
			return err
		}
	}
	if s.framing = s.framingOf(head, start, end); s.framing == byCommas {
		s.Offset, s.Line = int64(start+1), 1+chunk.CountLines(head[:start])
	}
	s.kind = s.kindOf(head[s.Offset:])
	return nil
}

// headSuffices reports whether the head shows a file's first row, and what follows it.
func (s *source) headSuffices(head []byte) bool {
	at := jsonscan.SpaceEnd(head, 0)
	if jsonscan.Peek(head, at) == '[' && s.layout != lines {
		at = jsonscan.SpaceEnd(head, at+1)
	}
	if end := extent(head, at); end != failed {
		return jsonscan.SpaceEnd(head, end) < len(head)
	}
	_, err := strictness(head[at:])
	return err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) && bytes.IndexByte(head[at:], '\n') >= 0
}

// strictness returns how many bytes of the first value are valid JSON, and what is wrong after them.
func strictness(data []byte) (valid int, err error) {
	value, err := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)).ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return int(syntax.ByteOffset), syntax.Err
	}
	return len(value), err
}

func (s *source) framingOf(head []byte, start, end int) framing {
	followed := end != failed && jsonscan.SpaceEnd(head, end) < len(head)
	if jsonscan.Peek(head, start) == '[' && s.layout != lines && (!followed || s.layout != auto) {
		return byCommas
	}
	const enough = 100
	for at, n := start, 0; at < len(head) && n < enough; n++ {
		valid, err := strictness(head[at:])
		breaks := bytes.Count(head[at:at+valid], []byte{'\n'})
		if err != nil { // a line that was cut short swallows the next, at most
			if breaks > 2 {
				return bySpace
			}
			break
		}
		next := jsonscan.SpaceEnd(head, at+valid)
		if breaks > 0 || (jsonscan.Peek(head, next) == '{' || jsonscan.Peek(head, next) == '[') && bytes.IndexByte(head[at:next], '\n') < 0 {
			return bySpace
		}
		at = next
	}
	return byLine
}

// kindOf goes by the commonest kind of row, so that a stray line is a bad row.
func (s *source) kindOf(head []byte) rowKind {
	switch {
	case s.unpack == "false":
		return bare
	case s.layout == values:
		return positional
	case s.unpack == "true":
		return keyed
	}
	var objects, arrays, others int
	rows := rowCursor{framing: s.framing, chunk: &chunk.Chunk{Data: head}}
	for rows.next() && objects+arrays+others < 1000 {
		switch c := head[rows.start]; {
		case c == 'n' || skip(head[:rows.end], rows.start, 0) != rows.end:
		case c == '{':
			objects++
		case c == '[':
			arrays++
		default:
			others++
		}
	}
	switch {
	case arrays > objects && others == 0:
		return positional
	case objects >= arrays+others:
		return keyed
	}
	return bare
}

// boundary serves chunk.Reader.
func (f framing) boundary(data []byte, from int) int {
	if f == byLine {
		if i := bytes.IndexByte(data[from:], '\n'); i >= 0 {
			return from + i + 1
		}
		return failed
	}
	for at := 0; ; {
		if at = extent(data, jsonscan.SpaceEnd(data, at)); at == failed {
			return failed
		}
		if f == byCommas {
			if at = jsonscan.SpaceEnd(data, at); jsonscan.Peek(data, at) != ',' {
				continue
			}
			at++
		}
		if at >= from && at < len(data) {
			return at
		}
	}
}

// A rowCursor finds the rows of a chunk.
type rowCursor struct {
	framing framing
	chunk   *chunk.Chunk
	// start and end enclose the current row.
	start, end int
	at         int
	closed     bool
	// fault says why no row can be found from start on.
	fault string
}

func (c *rowCursor) next() bool {
	data := c.chunk.Data
	c.start = jsonscan.SpaceEnd(data, c.at)
	switch {
	case c.framing == byCommas:
		return c.nextElement()
	case c.start == len(data):
		return false
	case c.framing == bySpace:
		if c.end = extent(data, c.start); c.end == failed {
			c.fault = "the file ends inside the value that begins here"
		}
		c.at = c.end
		return c.end != failed
	}
	c.at = len(data)
	if i := bytes.IndexByte(data[c.start:], '\n'); i >= 0 {
		c.at = c.start + i
	}
	for c.end = c.at; jsonscan.IsSpace(data[c.end-1]); {
		c.end--
	}
	return true
}

// nextElement moves to the next element of the top-level array. It returns false at the end of the chunk, or after setting
// fault.
func (c *rowCursor) nextElement() bool {
	data := c.chunk.Data
	if c.at == 0 && c.chunk.Number == 0 && jsonscan.Peek(data, c.start) == ']' {
		c.closed, c.start = true, jsonscan.SpaceEnd(data, c.start+1)
	}
	switch {
	case c.start == len(data) && c.closed == c.chunk.Last:
		return false
	case c.closed:
		c.fault = "text follows the array; set layout='lines' if each line is a row"
		return false
	}
	c.end = extent(data, c.start)
	if c.end != failed {
		c.at = jsonscan.SpaceEnd(data, c.end)
	}
	switch after := jsonscan.Peek(data, c.at); {
	case jsonscan.Peek(data, c.start) == ']' || jsonscan.Peek(data, c.start) == ',':
		c.fault = "a value is missing after a comma"
	case c.end == failed || c.at == len(data):
		c.fault = "the file ends inside the array"
	case after != ',' && after != ']':
		c.fault = "the value that begins here is followed by neither a comma nor ]"
	default:
		c.at, c.closed = c.at+1, after == ']'
	}
	return c.fault == ""
}

// describeSyntax says why a row is not JSON, and how far into it the fault lies.
func describeSyntax(row []byte) (problem string, at int) {
	if !utf8.Valid(row) {
		return chunk.EncodingAdvice, 0
	}
	at, err := strictness(row)
	switch {
	case err != nil:
		problem = strings.TrimPrefix(err.Error(), "jsontext: ")
	case at < len(row):
		problem = "text follows the value"
	default:
		problem, at = fmt.Sprintf("it is nested more than %d deep", maxDepth), 0
	}
	return "invalid JSON: " + problem, at
}

func (s *source) syntaxError(document []byte) error {
	problem, at := describeSyntax(document)
	return &format.RowError{File: s.File.Name, Line: 1 + chunk.CountLines(document[:at]), Problem: problem}
}
