package function

import (
	"errors"

	"github.com/cairn/cairn/column"
)

func otherFunctions() []definition {
	return []definition{
		{"greatest", "The greatest argument that is not NULL.", "greatest(1, NULL, 3)", "3", extreme(1)},
		{"least", "The least argument that is not NULL.", "least('b', 'a')", "a", extreme(-1)},
		{"typeof", "The name of a value's type.", "typeof(1.5)", "DECIMAL(2,1)", typeOf},
		{"hash", "A 64-bit hash of some values, which may change between versions.", "hash('a') = hash('a')", "true", hash},
		{"uuid, gen_random_uuid, uuidv4", "A random UUID.", "length(uuid()::VARCHAR)", "36", randomFunction(column.UUID, randomUUIDs)},
		{"error", "Fails with a message.", "CASE WHEN 1 > 2 THEN error('impossible') ELSE 0 END", "0", overloads(signature(column.Null, kernel{compute: func(c *call) error {
			return errors.New(string(c.texts(0).at(c.rows[0])))
		}}, column.Varchar).fallible())},
	}
}

// ownTypes returns the types of the arguments, for a function that takes any.
func ownTypes(args []Arg) []column.Type {
	types := make([]column.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type
	}
	return types
}

func typeOf(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 1 {
		return Scalar{}, nil
	}
	name := column.NewText(column.Varchar, args[0].Type.String())
	f := signature(column.Varchar, kernel{direct: func(c *call, _ []*column.Vector) bool {
		c.out.ResetConstant(name, c.len)
		return true
	}}, args[0].Type).seesNulls()
	f.Always = &name
	return f, nil
}
