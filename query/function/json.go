package function

import "github.com/cairn/cairn/column"

func castFromJSON(column.Type, bool) Scalar { return Scalar{} }
func castToJSON(column.Type) Scalar         { return Scalar{} }
