package catalog

import "strings"

// A catalog has one flat list of names. What is in the schema main, or is temporary, goes by its own name, and what
// is in another schema s by "s.name". So the Go API and the command line name a table as SQL does.

// MainSchema always exists.
const MainSchema = "main"

// FullName returns the name by which a catalog knows something in a schema.
func FullName(schema, name string) string {
	if schema == "" || strings.EqualFold(schema, MainSchema) {
		return name
	}
	return schema + "." + name
}

// SplitName undoes FullName. A name in main may have a dot too, if no schema is called what precedes it.
func SplitName(c Catalog, full string) (schema, name string) {
	if prefix, rest, found := strings.Cut(full, "."); found {
		if def, ok := c.Definition(ObjectSchema, prefix); ok {
			return def.Name, rest
		}
	}
	return MainSchema, full
}
