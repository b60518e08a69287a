package pgwire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire/internal/pgvalue"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
)

// A session is one client, and the goroutine that serves it.
type session struct {
	wire
	server *Server
	raw    net.Conn // beneath TLS
	id     uint32
	secret [4]byte
	// running cancels the statement that runs, if one does.
	running atomic.Pointer[context.CancelCauseFunc]

	db      *db.Conn
	codec   pgvalue.Codec
	timeout time.Duration

	statements map[string]*prepared
	portals    map[string]*portal
	heldBytes  int // by those two

	// native says that the client is a [Client].
	native bool
	// implicit says that the open transaction is the server's, and ends when the client is next told that it may go on.
	implicit bool
	// failed says that an error has aborted the open transaction.
	failed bool
	// skipping says that an error makes the messages up to the next Sync void.
	skipping bool
	// atRest says that the client has been answered in full.
	atRest bool
}

var (
	errCancelled = sqlstate.QueryCanceled.New("the statement was cancelled at the client's request")
	errTimeout   = sqlstate.QueryCanceled.New("the statement has passed its time limit")
	errIdle      = sqlstate.Code("25P03").New("the connection was silent for too long within a transaction or an exchange")
	errAborted   = sqlstate.Code("25P02").New("an error has aborted the transaction, so all is ignored until ROLLBACK")
)

func (server *Server) serve(conn net.Conn, remote bool) {
	s := &session{server: server, raw: conn, timeout: server.options.StatementTimeout, statements: map[string]*prepared{}, portals: map[string]*portal{}}
	s.use(conn)
	defer conn.Close()
	defer context.AfterFunc(server.ctx, func() { _ = conn.Close() })() // that ends any wait for the client
	err := s.run(remote)
	s.closePortals()
	if s.db != nil {
		err = errors.Join(err, s.db.Close())
	}
	server.leave(s)
	if err == nil || errors.Is(err, io.EOF) || server.ctx.Err() != nil {
		return
	}
	server.options.Logger.Warn("a client's connection failed", "client", conn.RemoteAddr(), "error", err)
	s.send(response("FATAL", err, ""))
	_ = s.flush(time.Now().Add(time.Second)) // the client may be gone
}

// run returns the error that ends the connection.
func (s *session) run(remote bool) (err error) {
	defer resource.Recover(&err)
	if err := s.start(remote); err != nil {
		return err
	}
	for {
		m, err := s.receive()
		if _, ends := m.(*pgproto3.Terminate); ends || err != nil {
			return err
		}
		if err := cmp.Or(s.handle(m), s.err); err != nil {
			return err
		}
	}
}

// await waits for a message to begin, and returns its type. Only a client that holds nothing may take its time over that.
func (s *session) await() (kind byte, err error) {
	if s.in.Buffered() == 0 {
		var deadline time.Time
		if !s.atRest || s.db.InTransaction() {
			deadline = s.idleDeadline()
		}
		if err := s.conn.SetReadDeadline(deadline); err != nil {
			return 0, err
		}
	}
	first, err := s.in.Peek(1)
	if err != nil {
		return 0, asIdle(err)
	}
	return first[0], nil
}

func (s *session) idleDeadline() time.Time { return time.Now().Add(s.server.options.IdleTimeout) }

func asIdle(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errIdle
	}
	return err
}

func (s *session) receive() (pgproto3.FrontendMessage, error) {
	if _, err := s.await(); err != nil {
		return nil, err
	}
	if !s.hasMessage() {
		if err := s.conn.SetReadDeadline(s.idleDeadline()); err != nil {
			return nil, err
		}
	}
	kind, body, err := s.read(s.server.options.MaxMessageBytes)
	if err != nil {
		return nil, asIdle(err)
	}
	return decode(kind, body)
}

// handle answers one message. A fault of the client's SQL is an answer, and not an error.
func (s *session) handle(m pgproto3.FrontendMessage) error {
	switch m := m.(type) {
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail: // the rest of a COPY that has failed
		return nil
	case *pgproto3.Sync:
		s.skipping = false
		return s.ready()
	case *pgproto3.Query:
		if !s.skipping {
			if s.atRest = false; s.native {
				s.nativeQuery(m.String)
			} else {
				s.report(s.simpleQuery(m.String))
			}
			return s.ready()
		}
	}
	if s.atRest = false; s.skipping {
		return nil
	}
	err := s.extended(m)
	s.report(err)
	_, flushes := m.(*pgproto3.Flush)
	if s.skipping = err != nil; s.skipping || flushes || len(s.out) >= flushBytes {
		return s.flush(s.idleDeadline())
	}
	return nil
}

// A placedError has the SQL that its position refers to.
type placedError struct {
	error
	// before precedes the text that was prepared.
	before, text string
}

func (e placedError) Unwrap() error { return e.error }

// report sends an error, if there is one, and aborts the transaction.
func (s *session) report(err error) {
	if err == nil {
		return
	}
	placed, _ := errors.AsType[placedError](err)
	r := response("ERROR", err, placed.text)
	if r.Position > 0 {
		r.Position += int32(utf8.RuneCountInString(placed.before))
	}
	s.send(r)
	s.failed = s.db.InTransaction()
}

func response(severity string, err error, text string) *pgproto3.ErrorResponse {
	r := &pgproto3.ErrorResponse{Severity: severity, SeverityUnlocalized: severity, Code: string(sqlstate.Of(err, sqlstate.InternalError)), Message: err.Error()}
	if fault, ok := errors.AsType[*db.SQLError](err); ok && fault.Line > 0 && text != "" {
		r.Message, r.Position = fault.Err.Error(), int32(fault.Column)
		lines := strings.SplitAfterN(text, "\n", fault.Line)
		for _, line := range lines[:len(lines)-1] {
			r.Position += int32(utf8.RuneCountInString(line))
		}
	}
	if broken, ok := errors.AsType[*db.ConstraintError](err); ok {
		r.TableName, r.ConstraintName = broken.Table, broken.Name
	}
	r.Message, r.ConstraintName = strings.ToValidUTF8(withoutNUL(r.Message), "\uFFFD"), withoutNUL(r.ConstraintName)
	return r
}

// withoutNUL keeps a text from ending its field early.
func withoutNUL(text string) string { return strings.ReplaceAll(text, "\x00", `\0`) }

// ready ends the server's own transaction, and tells the client that it may go on.
func (s *session) ready() error {
	if s.implicit {
		s.report(s.endTransaction(!s.failed))
	}
	status := byte('T')
	if s.failed {
		status = 'E'
	} else if !s.db.InTransaction() {
		status = 'I'
		s.closePortals()
	}
	s.send(&pgproto3.ReadyForQuery{TxStatus: status})
	s.atRest = true
	return s.flush(s.idleDeadline())
}

// beginImplicit starts a transaction of the server's own, unless one is open.
func (s *session) beginImplicit() error {
	if s.db.InTransaction() {
		return nil
	}
	_, err := s.db.Exec(s.server.ctx, "BEGIN")
	s.implicit = err == nil
	return err
}

func (s *session) endTransaction(commit bool) error {
	s.closePortals()
	s.implicit, s.failed = false, false
	sql := "ROLLBACK"
	if commit {
		sql = "COMMIT"
	}
	return s.limited(func(ctx context.Context) error {
		_, err := s.db.Exec(ctx, sql)
		return err
	})
}

// limited does some work that the client can cancel, within the time limit.
func (s *session) limited(work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(s.server.ctx)
	defer cancel(nil)
	return s.limitedBy(ctx, cancel, work)
}

func (s *session) limitedBy(ctx context.Context, cancel context.CancelCauseFunc, work func(context.Context) error) error {
	s.running.Store(&cancel)
	defer s.running.Store(nil)
	defer time.AfterFunc(s.timeout, func() { cancel(errTimeout) }).Stop()
	err := work(ctx)
	if errors.Is(err, context.Canceled) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return err
}

func (s *session) parseSQL(sql string) ([]*engine.Statement, error) {
	return engine.ParseDialect(s.server.ctx, sql, false, s.db.Dialect() == "postgres")
}

// simpleQuery runs statements until one fails. Several that write are one transaction, unless they say otherwise.
func (s *session) simpleQuery(sql string) error {
	s.closePortal("")
	statements, err := s.parseSQL(sql)
	if err != nil {
		return placedError{err, "", sql}
	}
	if len(statements) == 0 {
		s.send(&pgproto3.EmptyQueryResponse{})
	}
	for _, parsed := range statements {
		p := &portal{prepared: &prepared{parsed: parsed, sql: sql}, announces: true}
		err := s.execute(p, 0, len(statements) > 1)
		if p.close(); err != nil {
			return err
		}
	}
	return nil
}
