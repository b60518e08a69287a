package pgwire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire/internal/pgvalue"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/engine"
)

// A Client reaches a database that another process serves, with the rights of its socket. Unlike PostgreSQL's clients it has
// Cairn's own dialect, types and values. It is what the command line uses, and is for one goroutine.
type Client struct {
	socket   string
	conn     net.Conn
	frontend *pgproto3.Frontend
	key      pgproto3.CancelRequest
	local    *db.Conn
	// status is that of the last ReadyForQuery, or 0 while an answer is being read.
	status byte
	report db.FileReport
}

// Dial connects to the socket in a directory. The results are read through a local connection, such as one to a database in memory.
func Dial(ctx context.Context, dir string, local *db.Conn, readOnly bool) (_ *Client, err error) {
	c := &Client{socket: filepath.Join(dir, SocketName), local: local}
	if c.conn, err = new(net.Dialer).DialContext(ctx, "unix", c.socket); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = c.conn.Close() })()
	c.frontend = pgproto3.NewFrontend(c.conn, c.conn)
	c.frontend.Send(&pgproto3.StartupMessage{
		ProtocolVersion: pgproto3.ProtocolVersionNumber,
		Parameters:      map[string]string{"user": "cairn", nativeSetting: nativeVersion, readOnlySetting: strconv.FormatBool(readOnly)},
	})
	if err = cmp.Or(c.frontend.Flush(), c.drain()); err != nil {
		return nil, errors.Join(err, c.conn.Close())
	}
	return c, nil
}

// Close ends the connection, which rolls its transaction back.
func (c *Client) Close() error { return c.conn.Close() }

// InTransaction reports whether a transaction is open.
func (c *Client) InTransaction() bool { return c.status != 'I' }

// FileReport returns that of the last statement whose rows have all been read.
func (c *Client) FileReport() db.FileReport { return c.report }

// Script runs statements one by one, and hands use the rows of each as a frame that can be run once, on the local connection.
// That of a statement with no result is not handed over. It stops at the first error.
func (c *Client) Script(ctx context.Context, sql string, use func(query.Frame) error) (err error) {
	defer context.AfterFunc(ctx, c.cancel)()
	c.frontend.Send(&pgproto3.Query{String: sql})
	c.status, err = 0, c.frontend.Flush()
	for err == nil && c.status == 0 {
		var header []byte
		if header, err = c.receive(); header != nil {
			err = c.useResult(ctx, header, use)
		}
	}
	if c.status == 0 {
		c.cancel()
		_ = c.drain() // the first error is the one that matters
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (c *Client) useResult(ctx context.Context, encoded []byte, use func(query.Frame) error) (err error) {
	var header resultHeader
	if err := json.Unmarshal(encoded, &header); err != nil {
		return err
	}
	rows := &remoteRows{client: c}
	if rows.schema, err = pgvalue.NativeSchema(header.Fields); err != nil {
		return err
	}
	if len(rows.schema) > 0 {
		if _, err = c.local.Exec(ctx, "SET TimeZone = "+engine.QuoteString(header.Zone)); err == nil {
			err = use(query.From(rows))
		}
	}
	for err == nil && !rows.ended {
		_, err = rows.receive()
	}
	return err
}

// receive returns the data of the next message, or nil for one that has none.
func (c *Client) receive() ([]byte, error) {
	message, err := c.frontend.Receive()
	switch m := message.(type) {
	case nil:
		c.status = 'I'
		return nil, fmt.Errorf("the connection to %s was lost: %w", c.socket, err)
	case *pgproto3.CopyData:
		return m.Data, nil
	case *pgproto3.ErrorResponse:
		return nil, sqlstate.Code(m.Code).New(m.Message)
	case *pgproto3.CommandComplete:
		c.report = db.FileReport{}
		return nil, json.Unmarshal(m.CommandTag, &c.report)
	case *pgproto3.BackendKeyData:
		c.key = pgproto3.CancelRequest{ProcessID: m.ProcessID, SecretKey: append([]byte{}, m.SecretKey...)}
	case *pgproto3.ReadyForQuery:
		c.status = m.TxStatus
	}
	return nil, nil
}

// drain reads to the end of an answer, and returns its first error.
func (c *Client) drain() (first error) {
	for c.status == 0 {
		_, err := c.receive()
		first = cmp.Or(first, err)
	}
	return first
}

// cancel asks the server to stop, and waits until it has heard, lest the request hit a later statement. If it cannot, it hangs up.
func (c *Client) cancel() {
	request, _ := c.key.Encode(nil) // which fails only for a key of over 256 bytes
	conn, err := net.Dial("unix", c.socket)
	if err != nil {
		_ = c.conn.Close()
		return
	}
	defer conn.Close()
	if _, err := conn.Write(request); err == nil {
		_, _ = conn.Read(request) // the server answers by closing
	}
}
