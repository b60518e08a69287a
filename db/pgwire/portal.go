package pgwire

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire/internal/pgvalue"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
)

// A portal is a statement with its arguments and, once it runs, the rest of its rows.
type portal struct {
	*prepared
	args      []any
	formats   []int16
	heldBytes int
	// announces says that the client has not asked for a description, and needs one.
	announces bool

	ctx     context.Context
	cancel  context.CancelCauseFunc
	rows    *db.Rows
	writers []column.Formatter
	batch   *column.Batch
	row     int
	done    bool
}

func (p *portal) close() {
	if p.rows != nil {
		_ = p.rows.Close() // the client has had the error, or does not want it
	}
	if p.cancel != nil {
		p.cancel(nil)
	}
	p.rows, p.batch, p.done = nil, nil, true
}

// execute runs a portal, or goes on with it, for some rows or, if that is 0, for all. If it is one of several, a write begins a transaction.
func (s *session) execute(p *portal, maxRows int, several bool) error {
	st := p.parsed
	switch {
	case st == nil:
		s.send(&pgproto3.EmptyQueryResponse{})
		return nil
	case st.EndsTransaction():
		return s.commitOrRollBack(st.Command())
	case s.failed && st.Command() != "ROLLBACK": // which is to a savepoint
		return errAborted
	case p.done:
		s.complete(st.Command(), 0)
		return nil
	case st.Begins() && s.db.InTransaction():
		if !s.implicit {
			s.warn(sqlstate.ActiveTransaction, "a transaction is already open")
		}
		s.implicit = false
		s.complete("BEGIN", 0)
		return nil
	case several && st.Effect() == engine.Writes:
		if err := s.beginImplicit(); err != nil {
			return err
		}
	}
	if name, value, _ := st.Setting(); name == timeoutSetting {
		err := s.setTimeout(value)
		if err == nil {
			s.complete(st.Command(), 0)
		}
		return err
	}
	if p.ctx == nil {
		p.ctx, p.cancel = context.WithCancelCause(s.server.ctx)
	}
	err := s.limitedBy(p.ctx, p.cancel, func(ctx context.Context) error {
		if job := st.ClientCopy(); job != nil {
			defer p.close()
			return s.copy(ctx, job)
		}
		return p.place(s.runPortal(ctx, p, maxRows))
	})
	if err != nil {
		p.close()
	}
	return err
}

// A transaction that has failed can only be rolled back.
func (s *session) commitOrRollBack(command string) error {
	if s.failed {
		command = "ROLLBACK"
	}
	if !s.db.InTransaction() {
		s.warn(sqlstate.NoActiveTransaction, "no transaction is open")
	} else if err := s.endTransaction(command == "COMMIT"); err != nil {
		return err
	}
	s.complete(command, 0)
	return nil
}

func (s *session) warn(code sqlstate.Code, message string) {
	s.send((*pgproto3.NoticeResponse)(response("WARNING", code.New(message), "")))
}

func (s *session) complete(command string, rows int64) {
	tag := []byte(command)
	switch command {
	case "INSERT":
		tag = strconv.AppendInt(append(tag, " 0 "...), rows, 10)
	case "SELECT", "UPDATE", "DELETE", "MERGE", "COPY":
		tag = strconv.AppendInt(append(tag, ' '), rows, 10)
	}
	s.send(&pgproto3.CommandComplete{CommandTag: tag})
}

func (s *session) runPortal(ctx context.Context, p *portal, maxRows int) error {
	if p.rows == nil {
		if err := s.open(ctx, p); err != nil {
			return err
		}
	}
	sent, more, err := s.sendRows(ctx, p, maxRows, 'D', pgvalue.AppendFields)
	if err != nil {
		return err
	}
	if more {
		s.send(&pgproto3.PortalSuspended{})
		return nil
	}
	command := p.parsed.Command()
	if command != "SELECT" {
		sent = p.rows.RowsChanged()
	}
	for _, note := range p.rows.FileReport().Notes {
		s.warn(sqlstate.Warning, note)
	}
	p.close()
	if p.parsed.Effect() == engine.Controls {
		s.failed = false // it was not, or this is ROLLBACK TO
		s.reportZone()
	}
	s.complete(command, sent)
	return nil
}

var errResultChanged = sqlstate.FeatureNotSupported.New("cached plan must not change result type") // drivers know these words

func (s *session) open(ctx context.Context, p *portal) (err error) {
	if p.stmt != nil {
		p.rows, err = p.stmt.Query(ctx, p.args...)
	} else {
		p.rows, err = s.db.Query(ctx, p.parsed.Text())
	}
	if err != nil {
		return err
	}
	schema := p.rows.Schema()
	sameOID := func(a, b column.Field) bool {
		first, _ := postgres.OID(a.Type)
		second, _ := postgres.OID(b.Type)
		return first == second
	}
	switch {
	case p.announces && len(schema) > 0:
		s.send(rowDescription(schema, nil))
	case !p.announces && !slices.EqualFunc(schema, p.result, sameOID):
		if err := p.rows.Close(); err != nil || p.parsed.Effect() != engine.Writes {
			return errResultChanged
		}
		return sqlstate.FeatureNotSupported.New("the statement has had its effect, but its result has other types than were described")
	}
	p.setWriters(&s.codec)
	return nil
}

func (p *portal) setWriters(codec *pgvalue.Codec) {
	p.writers = make([]column.Formatter, len(p.rows.Schema()))
	for i, field := range p.rows.Schema() {
		p.writers[i] = codec.Writer(field.Type, isBinary(p.formats, i))
	}
}

type rowWriter func(dst []byte, writers []column.Formatter, b *column.Batch, row int) []byte

// sendRows sends a message of some kind for each row. It stops at the limit, and then reports that more may follow.
func (s *session) sendRows(ctx context.Context, p *portal, limit int, kind byte, write rowWriter) (sent int64, more bool, _ error) {
	for ; limit == 0 || sent < int64(limit); sent, p.row = sent+1, p.row+1 {
		if p.batch == nil || p.row == p.batch.Len {
			if p.batch, p.row = p.rows.NextBatch(), 0; p.batch == nil {
				return sent, false, p.rows.Err()
			}
		}
		start := s.begin(kind)
		s.out = write(s.out, p.writers, p.batch, p.row)
		if err := s.codec.Err(); err != nil {
			s.out = s.out[:start-1]
			return sent, false, err
		}
		if s.end(start); len(s.out) >= flushBytes {
			if err := s.flushRows(ctx); err != nil {
				return sent, false, err
			}
		}
	}
	return sent, true, nil
}

func (s *session) flushRows(ctx context.Context) error {
	if err := s.flush(s.idleDeadline()); err != nil {
		return err
	}
	return ctx.Err()
}
