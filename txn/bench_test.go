package txn

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
)

const benchRows = 1 << 22

var benchKeys = map[string]func(n int) column.Value{
	"dense":  num,
	"sparse": func(n int) column.Value { return num(n*10 + n%7) },
	"uuid": func(n int) column.Value {
		return column.NewWide(column.UUID, column.Int128{Hi: int64(mix(uint64(n))), Lo: uint64(n)})
	},
}

func loadKeys(b *testing.B, path string, key func(int) column.Value) *DB {
	db, err := Open(path, Options{})
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	def := pairs("t", true)
	def.Columns[0].Type = key(0).Type
	must(b, exec(db, create(def), onTable("t", func(table catalog.Table) error {
		sink, err := table.Append(ctx)
		must(b, err)
		must(b, resource.ForEach(ctx, db.threads, benchRows/sink.ChunkRows(), func(_, number int) error {
			chunk := make(column.Chunk, sink.ChunkRows()/column.BatchRows)
			for i := range chunk {
				keys := column.NewVector(def.Columns[0].Type, column.BatchRows)
				chunk[i] = &column.Batch{Len: keys.Len, Columns: []*column.Vector{keys, {}, {}}}
				for row := range keys.Len {
					keys.SetValue(row, key(number*sink.ChunkRows()+i*keys.Len+row))
				}
				column.WrapNarrow(chunk[i].Columns[1], column.BigInt, vecops.AllPositions(column.BatchRows), 0, column.BatchRows)
				chunk[i].Columns[2].ResetConstant(text(fmt.Sprint(i)), keys.Len)
			}
			return sink.Write(ctx, number, chunk)
		}))
		return sink.Finish(ctx)
	})))
	return db
}

func BenchmarkBeginReadOnly(b *testing.B) {
	db := open(b, InMemory, Options{})
	for b.Loop() {
		tx, _ := db.Begin(TxOptions{ReadOnly: true})
		tx.Rollback()
	}
}

func BenchmarkByKey(b *testing.B) {
	for name, key := range benchKeys {
		db := loadKeys(b, b.TempDir(), key)
		var next atomic.Int64
		some := func() column.Value { return key(int(mix(uint64(next.Add(1))) % benchRows)) }
		b.Run(name+"/lookup", func(b *testing.B) {
			for b.Loop() {
				tx, _ := db.Begin(TxOptions{ReadOnly: true})
				table, _ := tx.Table("t")
				request, value := columntest.All(table), some()
				request.Filters = []column.Filter{between(0, value, value)}
				if rows, err := columntest.Scan(ctx, table, request); len(rows) != 1 {
					b.Fatal(len(rows), err)
				}
				tx.Rollback()
			}
		})
		b.Run(name+"/update", func(b *testing.B) {
			for b.Loop() {
				value := some()
				must(b, exec(db, deleteWhere("t", between(0, value, value)), insert("t", row{value, num(1), text("new")})))
			}
		})
		b.Run(name+"/insert in parallel", func(b *testing.B) {
			b.SetParallelism(8)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					must(b, exec(db, insert("t", row{key(benchRows + int(next.Add(1))), num(1), text("new")})))
				}
			})
		})
	}
}
