package plan

import "github.com/cairn/cairn/column"

type (
	// ExportDatabase writes all definitions and rows to a directory, in files of some format and options.
	ExportDatabase struct {
		Directory, Format string
		Options           map[string]column.Value
	}
	// ImportDatabase runs the scripts that an ExportDatabase has left in a directory.
	ImportDatabase struct{ Directory string }
)

func (*ExportDatabase) statement() {}
func (*ImportDatabase) statement() {}
