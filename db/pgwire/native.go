package pgwire

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire/internal/pgvalue"
)

// A [Client] asks for native results when it connects. Its Query then runs as a script does in the process, in Cairn's
// dialect, and each statement is answered with:
//
//	CopyData         a resultHeader, in JSON
//	CopyData ...     a row each, in the native form of pgvalue
//	CommandComplete  the statement's db.FileReport, in JSON
const nativeSetting, nativeVersion = "cairn_native", "1"

// readOnlySetting lets such a client give up the right to write.
const readOnlySetting = "cairn_read_only"

type resultHeader struct {
	Fields []pgvalue.NativeField
	Zone   string
}

func (s *session) nativeQuery(sql string) {
	err := s.limited(func(ctx context.Context) error {
		for rows, err := range s.db.Script(ctx, sql) {
			if err == nil {
				err = s.sendNative(ctx, rows)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.send(response("ERROR", err, ""))
	}
}

func (s *session) sendNative(ctx context.Context, rows *db.Rows) error {
	header, err := json.Marshal(resultHeader{pgvalue.NativeFields(rows.Schema()), rows.Zone().String()})
	if err != nil {
		return err
	}
	s.send(&pgproto3.CopyData{Data: header})
	_, _, err = s.sendRows(ctx, &portal{rows: rows}, 0, 'd', func(dst []byte, _ []column.Formatter, b *column.Batch, row int) []byte {
		for _, v := range b.Columns {
			dst = pgvalue.AppendNative(dst, v.Value(row))
		}
		return dst
	})
	if err != nil {
		return err
	}
	report, err := json.Marshal(rows.FileReport())
	s.send(&pgproto3.CommandComplete{CommandTag: report})
	return err
}
