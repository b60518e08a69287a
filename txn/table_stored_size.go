package txn

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/segment"
)

// StoredSize leaves out dictionaries, whose size does not depend on the order of the rows.
func (h *handle) StoredSize(rows column.Chunk) (size int, err error) {
	builder := builders.Get().(*segment.Builder)
	defer builders.Put(builder)
	for i, def := range h.Def().Columns {
		options := segment.Options{Encoding: def.Encoding}
		if d := h.table.schema.columns[i].dictionary; d != nil {
			options.Dict, options.Shared = dict.New(dict.Options{Account: h.tx.db.memory}), !d.private()
		}
		data, _, err := builder.Build(def.Type, rows.Column(i), options)
		if options.Dict != nil {
			options.Dict.Close()
		}
		if err != nil {
			return 0, err
		}
		size += len(data)
	}
	return size, nil
}
