package query

//go:generate go run ./internal/gen

// call calls a function whose first argument is e.
func (e Expr) call(name string, args []any) Expr { return Call(name, append([]any{e}, args...)...) }

// Coalesce is the first of the values that is not NULL.
func Coalesce(values ...any) Expr { return Call("coalesce", values...) }

// NullIf is NULL where e equals other, and else e.
func (e Expr) NullIf(other any) Expr { return Call("nullif", e, other) }

// Abs is the absolute value.
func (e Expr) Abs() Expr { return Call("abs", e) }

// Round is the number rounded to that many digits after the point.
func (e Expr) Round(digits any) Expr { return Call("round", e, digits) }

// Floor is the number rounded down.
func (e Expr) Floor() Expr { return Call("floor", e) }

// Ceil is the number rounded up.
func (e Expr) Ceil() Expr { return Call("ceil", e) }

// Sqrt is the square root.
func (e Expr) Sqrt() Expr { return Call("sqrt", e) }

// Pow is the number raised to a power.
func (e Expr) Pow(exponent any) Expr { return Call("pow", e, exponent) }

// Length is the number of characters of text, or of elements of a list.
func (e Expr) Length() Expr { return Call("length", e) }

// Lower is the text in lower case.
func (e Expr) Lower() Expr { return Call("lower", e) }

// Upper is the text in upper case.
func (e Expr) Upper() Expr { return Call("upper", e) }

// Trim is the text without spaces at its ends.
func (e Expr) Trim() Expr { return Call("trim", e) }

// Substring is a part of the text, whose characters count from 1.
func (e Expr) Substring(start, length any) Expr { return Call("substring", e, start, length) }

// Replace is the text with each from replaced by to.
func (e Expr) Replace(from, to any) Expr { return Call("replace", e, from, to) }

// Contains is whether the text holds the part.
func (e Expr) Contains(part any) Expr { return Call("contains", e, part) }

// StartsWith is whether the text begins with the prefix.
func (e Expr) StartsWith(prefix any) Expr { return Call("starts_with", e, prefix) }

// EndsWith is whether the text ends with the suffix.
func (e Expr) EndsWith(suffix any) Expr { return Call("ends_with", e, suffix) }

// Year is the year of a date or timestamp.
func (e Expr) Year() Expr { return Call("year", e) }

// Month is the month of a date or timestamp, from 1.
func (e Expr) Month() Expr { return Call("month", e) }

// Day is the day of the month of a date or timestamp.
func (e Expr) Day() Expr { return Call("day", e) }

// Hour is the hour of a time or timestamp.
func (e Expr) Hour() Expr { return Call("hour", e) }

// Unnest is each element of a list in a row of its own, within Select or With.
func (e Expr) Unnest() Expr { return Call("unnest", e) }

// Truncate is the start of the unit, such as "month", in which a date or timestamp lies.
func (e Expr) Truncate(unit string) Expr { return Call("date_trunc", unit, e) }
