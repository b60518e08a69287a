package ast

import "strings"

// Lambda is lambda x, i: Body, as the second argument of a function that takes one.
type Lambda struct {
	Pos
	Params []string
	Body   Expr
}

func (*Lambda) expr() {}

// LambdaUse is what a function does with a lambda.
type LambdaUse uint8

// The uses of a lambda.
const (
	NoLambda LambdaUse = iota
	Mapping
	Filtering
	Reducing
)

// LambdaUseOf returns what the function with a name, in any letter case, does with a lambda.
func LambdaUseOf(function string) LambdaUse {
	switch strings.ToLower(function) {
	case "list_transform", "array_transform", "list_apply", "array_apply", "apply":
		return Mapping
	case "list_filter", "array_filter", "filter":
		return Filtering
	case "list_reduce", "array_reduce", "reduce":
		return Reducing
	}
	return NoLambda
}

func (p *printer) lambda(e *Lambda) {
	separator := "(lambda "
	for _, name := range e.Params {
		p.text(separator, QuoteName(name))
		separator = ", "
	}
	p.form(": %)", e.Body)
}
