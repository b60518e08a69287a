package function

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/sqlstate"
)

// maxBatchBytes bounds the strings that a function makes for one batch.
const maxBatchBytes = 1 << 31

var (
	errOverflow       = errors.New("overflow")
	errDivisionByZero = sqlstate.DivisionByZero.New("division by zero")
	errNegative       = errors.New("negative number")
	errTooLong        = sqlstate.ProgramLimitExceeded.Errorf("the result is longer than the limit of %d", column.MaxValueBytes)
	errBatchTooLarge  = sqlstate.ProgramLimitExceeded.New("the results for one batch of rows are over the limit of 2 GiB")
)

func errArguments(name string, args []Arg) error {
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = arg.Type.String()
	}
	return sqlstate.UndefinedFunction.Errorf("%s does not take the arguments (%s)", name, strings.Join(types, ", "))
}

// explain adds to a kernel's error the call that caused it.
func (c *call) explain(row uint16, err error) error {
	if outOfMemory(err) { // to show the arguments would take more
		return fmt.Errorf("%w, in %s", err, c.f.Name)
	}
	args := make([]string, len(c.args))
	for i, v := range c.args {
		args[i] = quote(v.Value(int(row)))
	}
	if errors.Is(err, errOverflow) {
		return convert.OverflowCode(c.f.Result).Errorf("%w: %s is out of range for %s", err, c.f.Format(args), c.f.Result)
	}
	return sqlstate.Of(err, sqlstate.DataException).Errorf("%w in %s", err, c.f.Format(args))
}

// quote shows a value in a message, cut short if it is long.
func quote(v column.Value) string {
	const most = 80
	text := v.String()
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	if v.IsNull() || v.Type.IsNumeric() || v.Type.IsNested() {
		return text
	}
	return "'" + text + "'"
}

// Format spells a call of f, given the spelling of its arguments.
func (f *Scalar) Format(args []string) string {
	switch f.Op {
	case OpCast:
		return fmt.Sprintf("CAST(%s AS %s)", args[0], f.Result)
	case OpTryCast:
		return fmt.Sprintf("TRY_CAST(%s AS %s)", args[0], f.Result)
	case OpNot:
		return "(NOT " + args[0] + ")"
	case OpIsNull:
		return "(" + args[0] + " IS NULL)"
	case OpIsNotNull:
		return "(" + args[0] + " IS NOT NULL)"
	}
	if f.body != nil {
		args = append(slices.Clip(args), f.body.String())
	}
	symbol := f.Name[0] < 'a' || f.Name[0] > 'z'
	switch {
	case symbol && len(args) == 1:
		return f.Name + "(" + args[0] + ")"
	case symbol && len(args) == 2, f.Op == OpDistinct, f.Op == OpNotDistinct:
		infix := strings.NewReplacer("~~*", "ILIKE", "~~", "LIKE").Replace(strings.ToUpper(f.Name))
		return "(" + args[0] + " " + infix + " " + args[1] + ")"
	}
	return f.Name + "(" + strings.Join(args, ", ") + ")"
}
