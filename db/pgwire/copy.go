package pgwire

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire/internal/pgvalue"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// copy runs COPY ... TO STDOUT or FROM STDIN.
func (s *session) copy(ctx context.Context, job *engine.ClientCopy) error {
	format, err := pgvalue.NewCopyFormat(job.Options)
	if err != nil {
		return err
	}
	transfer := s.copyOut
	if job.Receives() {
		transfer = s.copyIn
	}
	rows, err := transfer(ctx, job, format)
	if err == nil {
		s.complete("COPY", rows)
	}
	return err
}

func formatCodes(format *pgvalue.CopyFormat, columns int) (overall byte, each []uint16) {
	if format.Binary {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

func (s *session) copyOut(ctx context.Context, job *engine.ClientCopy, format *pgvalue.CopyFormat) (sent int64, err error) {
	p := new(portal)
	if p.rows, err = s.db.Query(ctx, job.Query); err != nil {
		return 0, err
	}
	defer p.close()
	schema := p.rows.Schema()
	overall, each := formatCodes(format, len(schema))
	p.formats = []int16{int16(overall)}
	p.setWriters(&s.codec)
	s.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	if format.Binary {
		s.send(&pgproto3.CopyData{Data: []byte(pgvalue.BinaryStart)})
	} else if format.Header {
		names := &column.Batch{Len: 1}
		for _, field := range schema {
			names.Columns = append(names.Columns, column.VectorOf(column.Varchar, column.NewText(column.Varchar, field.Name)))
		}
		writers := slices.Repeat([]column.Formatter{s.codec.Writer(column.Varchar, false)}, len(schema))
		s.send(&pgproto3.CopyData{Data: format.AppendRow(nil, writers, names, 0)})
	}
	if sent, _, err = s.sendRows(ctx, p, 0, 'd', format.AppendRow); err != nil {
		return 0, err
	}
	if format.Binary {
		s.send(&pgproto3.CopyData{Data: []byte(pgvalue.BinaryEnd)})
	}
	s.send(&pgproto3.CopyDone{})
	return sent, nil
}

// A load turns the data of COPY FROM STDIN into rows, and inserts them a chunk at a time.
type load struct {
	*session
	format *pgvalue.CopyFormat
	schema column.Schema
	insert *db.Stmt

	data []byte // the start of a row, or of the binary form
	// retryAt is the length of data at which to look for the end of its row again. Doubling it keeps a long row linear.
	retryAt        int
	started, ended bool
	columns        [][]column.Value
	rows           int64
	bytes          int // in columns
}

// chunkBytes bounds the rows that wait in memory, where a value takes about valueBytes beside its text.
const (
	chunkBytes = 16 << 20
	valueBytes = 100
)

func (s *session) copyIn(ctx context.Context, job *engine.ClientCopy, format *pgvalue.CopyFormat) (int64, error) {
	l := &load{session: s, format: format}
	if err := l.prepare(ctx, job); err != nil {
		return 0, err
	}
	overall, each := formatCodes(format, len(l.schema))
	s.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	for err := s.flush(s.idleDeadline()); ; {
		var m pgproto3.FrontendMessage
		if err == nil {
			m, s.err = s.receive()
		}
		switch m := m.(type) {
		case *pgproto3.CopyData:
			err = l.add(ctx, m.Data)
		case *pgproto3.CopyDone:
			err = l.finish(ctx)
			return l.rows, err
		case *pgproto3.CopyFail:
			return 0, sqlstate.QueryCanceled.Errorf("the client has given the COPY up: %s", m.Message)
		case *pgproto3.Flush, *pgproto3.Sync, nil:
		default:
			return 0, sqlstate.ProtocolViolation.New("a COPY was interrupted by another message")
		}
		if err := cmp.Or(s.err, err, ctx.Err()); err != nil {
			return 0, err
		}
	}
}

// prepare inserts no rows, so that a client learns of a missing right before it sends any.
func (l *load) prepare(ctx context.Context, job *engine.ClientCopy) error {
	target, err := l.db.Prepare(job.Query)
	if err != nil {
		return err
	}
	if _, l.schema, err = target.Describe(ctx); err != nil {
		return err
	}
	names := make([]string, len(l.schema))
	for i, field := range l.schema {
		names[i] = field.Name
	}
	if l.insert, err = l.db.Prepare(job.Insert(names)); err != nil {
		return err
	}
	if err := l.beginImplicit(); err != nil {
		return err
	}
	l.columns = make([][]column.Value, len(l.schema))
	return l.insertChunk(ctx)
}

func (l *load) add(ctx context.Context, data []byte) error {
	limit := l.server.options.MaxMessageBytes
	if l.data = append(l.data, data...); len(l.data) < min(l.retryAt, limit) {
		return nil
	}
	if err := l.cutRows(ctx); err != nil || len(l.data) <= limit {
		return err
	}
	return sqlstate.ProgramLimitExceeded.Errorf("row %d of the COPY passes the limit of %d bytes", l.rows+1, limit)
}

func (l *load) cutRows(ctx context.Context) error {
	rest := l.data
	if l.format.Binary && !l.started {
		if len(rest) < len(pgvalue.BinaryStart) {
			return nil
		}
		if rest, l.started = bytes.CutPrefix(rest, []byte(pgvalue.BinaryStart)); !l.started {
			return sqlstate.BadCopyFileFormat.New("the data does not begin as COPY's binary form does")
		}
	}
	for row := l.format.CutRow(rest); row.Length > 0; row = l.format.CutRow(rest) {
		switch rest = rest[row.Length:]; {
		case l.ended:
			return sqlstate.BadCopyFileFormat.New("rows follow the mark that ends the data")
		case row.Last:
			l.ended = true
		case l.format.Header && !l.started:
			l.started = true
		default:
			if err := l.addRow(ctx, row); err != nil {
				return err
			}
		}
	}
	l.data, l.retryAt = append(l.data[:0], rest...), 2*len(rest)
	return nil
}

func (l *load) addRow(ctx context.Context, row pgvalue.CopyRow) error {
	if l.rows++; len(row.Fields) != len(l.schema) {
		return sqlstate.BadCopyFileFormat.Errorf("row %d of the COPY has %d fields, and should have %d", l.rows, len(row.Fields), len(l.schema))
	}
	for i, field := range l.schema {
		oid, _ := postgres.OID(field.Type)
		value, err := l.codec.Read(field.Type, oid, l.format.Binary, row.Fields[i])
		if err != nil {
			return fmt.Errorf("row %d of the COPY, column %s: %w", l.rows, textform.QuoteName(field.Name), err)
		}
		l.columns[i] = append(l.columns[i], value)
	}
	if l.bytes += row.Length + valueBytes*len(l.schema); l.bytes < chunkBytes {
		return nil
	}
	return l.insertChunk(ctx)
}

func (l *load) insertChunk(ctx context.Context) error {
	lists := make([]any, len(l.schema))
	for i, field := range l.schema {
		lists[i], l.columns[i] = column.NewNested(column.List(field.Type), l.columns[i]), l.columns[i][:0]
	}
	l.bytes = 0
	_, err := l.insert.Exec(ctx, lists...)
	return err
}

func (l *load) finish(ctx context.Context) error {
	if len(l.data) > 0 && l.data[len(l.data)-1] != '\n' && !l.format.Binary {
		l.data = append(l.data, '\n')
	}
	if err := l.cutRows(ctx); err != nil {
		return err
	}
	if len(l.data) > 0 {
		return sqlstate.BadCopyFileFormat.Errorf("the data ends within row %d", l.rows+1)
	}
	return l.insertChunk(ctx)
}
