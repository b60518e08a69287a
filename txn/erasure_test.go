package txn

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// The values to erase sort last, so that they are also the bounds in zone maps.
const (
	secretWord   = "zzsecret"
	secretNumber = 0x7a5ec2e7_5ec2e700
)

// traces decodes all that a directory holds, whether or not the database refers to it. It returns where it finds a
// secret, and the ids of all segments.
func traces(t *testing.T, fs vfs.FS) (places []string, segments map[store.SegmentID][]byte) {
	decoder, err := zstd.NewReader(nil)
	must(t, err)
	defer decoder.Close()
	number := binary.AppendVarint(nil, secretNumber)[2:] // the low bytes tell the secrets apart
	search := func(place string, data []byte) {
		forms := [][]byte{data}
		if frame := bytes.Index(data, []byte{0x28, 0xb5, 0x2f, 0xfd}); frame >= 0 {
			unpacked, _ := decoder.DecodeAll(data[frame:], nil) // other bytes may follow the frame
			forms = append(forms, unpacked)
		}
		if slices.ContainsFunc(forms, func(form []byte) bool {
			return bytes.Contains(form, []byte(secretWord)) || bytes.Contains(form, number)
		}) {
			places = append(places, place)
		}
	}
	segments = map[store.SegmentID][]byte{}
	names, err := fs.List("db")
	must(t, err)
	for _, name := range names {
		file, err := fs.Open(fs.PathJoin("db", name))
		if name == ScratchDir {
			continue
		} else if err != nil { // a compaction has replaced it
			return traces(t, fs)
		}
		data, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		if !strings.HasSuffix(name, ".sst") {
			search(strings.TrimLeft(name, "0123456789"), data)
			continue
		}
		whole := eachEntry(t, data, func(key, value []byte) {
			if key[0] == '~' {
				id := store.SegmentID(binary.BigEndian.Uint64(key[1:]))
				segments[id] = append(segments[id], value...)
			} else {
				search("record "+string(key[:1]), value)
			}
		})
		if !whole { // a compaction is writing it
			return traces(t, fs)
		}
	}
	for _, data := range segments {
		search("segment's bytes", data)
		for _, typ := range []column.Type{column.Varchar, column.BigInt, column.List(column.Varchar), column.JSON} {
			for _, value := range decodeAs(data, typ) {
				if strings.Contains(value.String(), secretWord) || typ.Equal(column.BigInt) && value.Int()>>8 == secretNumber>>8 {
					places = append(places, "segment of "+typ.String())
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(places))), segments
}

// A loneSegment is a row group of which only one segment is known.
type loneSegment struct {
	segment.RowGroup
	opened *segment.Segment
	rows   int
}

func (s loneSegment) Rows() int                             { return s.rows }
func (s loneSegment) Meta(int) *segment.Meta                { return &segment.Meta{Size: 1} }
func (s loneSegment) Segment(int) (*segment.Segment, error) { return s.opened, nil }

// decodeAs returns the values of a segment, if it has that type. Those of codes are found in their dictionary.
func decodeAs(data []byte, typ column.Type) (values []column.Value) {
	opened, err := segment.Open(data, typ)
	var positions []uint16
	for rows := 1; err == nil && rows <= 256; rows++ {
		var v column.Vector
		if positions = append(positions, uint16(rows-1)); new(segment.Fetcher).Fetch(&v, loneSegment{opened: opened, rows: rows}, 0, positions) == nil {
			for row := range rows {
				values = append(values, v.Value(row))
			}
		}
	}
	return values
}

// eachEntry visits the keys of an sstable, also those that later ones hide.
func eachEntry(t *testing.T, data []byte, visit func(key, value []byte)) (whole bool) {
	options := new(pebble.Options)
	options.EnsureDefaults()
	reader, err := sstable.NewMemReader(data, options.MakeReaderOptions())
	if err != nil {
		return false
	}
	entries, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	must(t, err)
	for entry := entries.First(); entry != nil; entry = entries.Next() {
		value, _, err := entry.Value(nil)
		must(t, err)
		visit(entry.K.UserKey, value)
	}
	must(t, errors.Join(entries.Close(), reader.Close()))
	return true
}

// people has each kind of place that a value can be in. Every seventh row is secret.
func people(t *testing.T, fs vfs.FS) *DB {
	db := open(t, "db", Options{fs: fs, groupRows: 256})
	def := &catalog.TableDef{Name: "t", Keys: []catalog.KeyDef{{Columns: []int{3}}, {Columns: []int{1}}}, Columns: []catalog.ColumnDef{
		{Name: "secret", Type: column.BigInt}, {Name: "number", Type: column.BigInt}, {Name: "city", Type: column.Varchar},
		{Name: "email", Type: column.Varchar, Encoding: "fsst"}, {Name: "shared", Type: column.Varchar, Dictionary: "words"},
		{Name: "page", Type: column.Varchar, Encoding: "dict_fsst"}, {Name: "tags", Type: column.List(column.Varchar)}, {Name: "props", Type: column.JSON, Encoding: "shredded"},
	}}
	must(t, exec(db, apply(catalog.CreateDictionary{Name: "words"}), create(def), apply(catalog.CreateIndex{Name: "i", Table: "t", Columns: []int{1, 5}})))
	rowsOf := func(first, end int) (rows []row) {
		for i := first; i < end; i++ {
			word, secret, number := "public", 0, int(mix(uint64(i))>>8)
			if i%7 == 0 {
				word, secret, number = secretWord, 1, secretNumber+i/7
			}
			rows = append(rows, row{
				num(secret), num(number), text(fmt.Sprint(word, i%3)), text(fmt.Sprint(word, mix(uint64(i)), "@example.com")), text(fmt.Sprint(word, i%5)),
				text(fmt.Sprint(word, "/page/", i%11)), column.NewNested(def.Columns[6].Type, row{text(word)}),
				column.NewText(column.JSON, fmt.Sprintf(`{"%s": %d, "plan": "%s"}`, word, i, word)),
			})
		}
		return rows
	}
	must(t, exec(db, insert("t", rowsOf(0, 1500)...)))
	must(t, db.Checkpoint(ctx))
	must(t, exec(db, insert("t", rowsOf(1500, 1510)...)))
	return db
}

func TestVacuumErases(t *testing.T) {
	isSecret := between(0, num(1), num(1))
	blank := func(old row) row {
		id := int(mix(uint64(old[1].Int())) >> 8)
		return row{old[0], num(id), text(""), text(fmt.Sprint(id)), text(""), text(""), column.NullOf(old[6].Type), column.NullOf(column.JSON)}
	}
	var dropColumns []step
	for range 7 {
		dropColumns = append(dropColumns, apply(catalog.DropColumn{Table: "t", Column: 1}))
	}
	for name, removal := range map[string][]step{
		"delete":   {deleteWhere("t", isSecret)},
		"truncate": {apply(catalog.Truncate{Table: "t"})},
		"drop":     {apply(catalog.Drop{Object: catalog.ObjectTable, Name: "t"})},
		"update":   {apply(catalog.SetKeys{Table: "t"}), update("t", 0, 1, []int{1, 2, 3, 4, 5, 6, 7}, blank)},
		"columns":  append([]step{apply(catalog.SetKeys{Table: "t"}), apply(catalog.Drop{Object: catalog.ObjectIndex, Name: "i"})}, dropColumns...),
	} {
		t.Run(name, func(t *testing.T) {
			fs := vfs.NewMem()
			db := people(t, fs)
			places, before := traces(t, fs)
			for _, place := range []string{".log", "segment of VARCHAR", "segment of BIGINT", "segment of VARCHAR[]", "segment of JSON"} {
				if !slices.Contains(places, place) {
					t.Errorf("the search misses the %s, and finds %q", place, places)
				}
			}
			reader := begin(t, db, TxOptions{ReadOnly: true})
			for _, step := range removal {
				must(t, exec(db, step))
			}
			notErased, err := db.Erase(ctx, 0)
			if must(t, err); !errors.Is(notErased, ErrNotErased) {
				t.Errorf("beside an open snapshot, Erase says %v", notErased)
			}
			if places, _ := traces(t, fs); !slices.Contains(places, "record d") {
				t.Errorf("the search misses the dictionary that the snapshot holds, and finds %q", places)
			}
			if rows, err := scanRows(reader, "t"); err != nil || len(rows) != 1510 || rows[0][2].Text() != secretWord+"0" {
				t.Errorf("the snapshot has %d rows: %v", len(rows), err)
			}
			reader.Rollback()
			notErased, err = db.Erase(ctx, 0)
			must(t, errors.Join(notErased, err))
			places, after := traces(t, fs)
			if len(places) > 0 {
				t.Errorf("secrets are left in %q", places)
			}
			// Indexes and Bloom filters hold only hashes. None of those that knew a secret may be left.
			for id := range maps.Keys(before) {
				if after[id] != nil && name != "update" {
					t.Errorf("slot %d of the old group %d is left", id.Slot(), id.Group())
				}
			}
		})
	}
}
