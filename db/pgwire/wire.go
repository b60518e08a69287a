package pgwire

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/internal/sqlstate"
)

// A wire frames the messages of a connection. It does so itself, since pgproto3's Backend cannot look ahead.
// After the first error, which it keeps, it writes nothing.
type wire struct {
	conn net.Conn
	in   *bufio.Reader
	body bytes.Buffer
	out  []byte
	err  error
}

const (
	// Output is sent once it has flushBytes, or when the client waits for it.
	flushBytes = 128 << 10
	// A buffer that has grown past keptBytes is not kept for the next message.
	keptBytes = 1 << 20
)

func (w *wire) use(conn net.Conn) { w.conn, w.in = conn, bufio.NewReader(conn) }

// readBody reads a length and that many bytes, which are valid until the next call. Memory grows only as they come.
func (w *wire) readBody(limit int) ([]byte, error) {
	header, err := w.in.Peek(4)
	if err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(header)) - 4
	if length < 0 || length > int64(limit) {
		return nil, sqlstate.ProtocolViolation.Errorf("a message has %d bytes, and the limit is %d", length, limit)
	}
	if whole, err := w.in.Peek(4 + int(length)); err == nil {
		_, err = w.in.Discard(len(whole))
		w.body.Reset()
		w.body.Write(whole[4:])
		return w.body.Bytes(), err
	}
	if w.body.Reset(); w.body.Cap() > keptBytes {
		w.body = bytes.Buffer{}
	}
	if _, err = io.CopyN(&w.body, w.in, 4+length); err != nil {
		return nil, err
	}
	return w.body.Bytes()[4:], nil
}

func (w *wire) read(limit int) (kind byte, body []byte, err error) {
	if kind, err = w.in.ReadByte(); err == nil {
		body, err = w.readBody(limit)
	}
	return kind, body, err
}

func (w *wire) send(messages ...pgproto3.BackendMessage) {
	for _, m := range messages {
		out, err := m.Encode(w.out)
		if w.err = cmp.Or(w.err, err); err == nil {
			w.out = out
		}
	}
}

// begin and end frame a message whose body the caller appends to out.
func (w *wire) begin(kind byte) (start int) {
	w.out = append(w.out, kind, 0, 0, 0, 0)
	return len(w.out) - 4
}

func (w *wire) end(start int) { binary.BigEndian.PutUint32(w.out[start:], uint32(len(w.out)-start)) }

func (w *wire) flush(deadline time.Time) error {
	if w.err == nil && len(w.out) > 0 {
		if w.err = w.conn.SetWriteDeadline(deadline); w.err == nil {
			_, w.err = w.conn.Write(w.out)
		}
	}
	if w.out = w.out[:0]; cap(w.out) > keptBytes {
		w.out = nil
	}
	return w.err
}

// decode returns a message of a client that has logged in. It may refer to the body.
func decode(kind byte, body []byte) (m pgproto3.FrontendMessage, err error) {
	switch kind {
	case 'Q':
		m = new(pgproto3.Query)
	case 'P':
		m = new(pgproto3.Parse)
	case 'B':
		m = new(pgproto3.Bind)
	case 'D':
		m = new(pgproto3.Describe)
	case 'E':
		m = new(pgproto3.Execute)
	case 'C':
		m = new(pgproto3.Close)
	case 'H':
		m = new(pgproto3.Flush)
	case 'S':
		m = new(pgproto3.Sync)
	case 'X':
		m = new(pgproto3.Terminate)
	case 'd':
		m = new(pgproto3.CopyData)
	case 'c':
		m = new(pgproto3.CopyDone)
	case 'f':
		m = new(pgproto3.CopyFail)
	default:
		return nil, sqlstate.ProtocolViolation.Errorf("there is no message of the type %q", kind)
	}
	return m, sqlstate.Ensure(m.Decode(body), sqlstate.ProtocolViolation)
}

// hasMessage reports whether all of the next one has been read from the connection.
func (w *wire) hasMessage() bool {
	buffered, _ := w.in.Peek(w.in.Buffered())
	return len(buffered) >= 5 && int64(len(buffered)) > int64(binary.BigEndian.Uint32(buffered[1:]))
}
