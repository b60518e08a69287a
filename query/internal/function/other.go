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
		{"uuidv7", "A UUID that begins with the time, so that later ones sort later.", "uuid_extract_version(uuidv7())", "7", randomFunction(column.UUID, timedUUIDs)},
		{"uuid_extract_version", "The version of a UUID.", "uuid_extract_version(uuid())", "4", overloads(signature(column.UInteger, unary(uuidVersion), column.UUID))},
		{"uuid_extract_timestamp", "The time in a UUID of version 7.", "uuid_extract_timestamp('00000000-03e8-7000-8000-000000000000')", "1970-01-01 00:00:01+00",
			overloads(signature(column.TimestampTZ, tryUnary(uuidTimestamp), column.UUID).fallible())},
		{"constant_or_null", "The first argument, unless another is NULL.", "constant_or_null(1, NULL)", "NULL", func(args []Arg, _ Settings) (Scalar, error) {
			if len(args) < 2 {
				return Scalar{}, nil
			}
			return signature(args[0].Type, kernel{compute: func(c *call) error {
				c.out.Alias(c.args[0])
				return nil
			}}, ownTypes(args)...), nil
		}},
		{"can_cast_implicitly", "Whether a value's type is converted to another's without a cast.", "can_cast_implicitly(1, NULL::BIGINT)", "true", func(args []Arg, _ Settings) (Scalar, error) {
			if len(args) != 2 {
				return Scalar{}, nil
			}
			return always(column.NewBool(implicitCost(Arg{Type: args[0].Type}, args[1].Type) < impossible), args), nil
		}},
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
	return always(column.NewText(column.Varchar, args[0].Type.String()), args), nil
}

// always returns the overload whose result follows from the types of its arguments.
func always(result column.Value, args []Arg) Scalar {
	f := signature(result.Type, kernel{direct: func(c *call, _ []*column.Vector) bool {
		c.out.ResetConstant(result, c.len)
		return true
	}}, ownTypes(args)...).seesNulls()
	f.Always = &result
	return f
}
