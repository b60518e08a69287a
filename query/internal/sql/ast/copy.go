package ast

import "reflect"

// A Copier makes changed copies of trees. It goes by reflection, so that it knows every kind of node.
type Copier struct {
	// Pos, unless zero, becomes the position of every node.
	Pos Pos
	// Replace, if set, sees each expression before its parts. A result other than nil takes its place as it is.
	Replace func(Expr) Expr
}

// Copy returns a deep copy of a node, with the changes of c.
func Copy[T any](c *Copier, node T) T {
	c.detach(reflect.ValueOf(&node).Elem())
	return node
}

// Parts returns a copy of e in which Replace has seen all but e itself.
func (c *Copier) Parts(e Expr) Expr {
	c.detachHeld(reflect.ValueOf(&e).Elem())
	return e
}

var (
	exprType = reflect.TypeFor[Expr]()
	posType  = reflect.TypeFor[Pos]()
)

// detach replaces all that v points to by copies. Values and sources belong to other packages, and stay shared.
func (c *Copier) detach(v reflect.Value) {
	t := v.Type()
	switch kind := v.Kind(); {
	case t == posType && c.Pos != 0:
		v.SetInt(int64(c.Pos))
	case t.Name() != "" && t.PkgPath() != posType.PkgPath():
	case kind == reflect.Struct:
		for i := range v.NumField() {
			c.detach(v.Field(i))
		}
	case kind != reflect.Slice && kind != reflect.Pointer && kind != reflect.Interface, v.IsNil():
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	case kind == reflect.Pointer:
		own := reflect.New(t.Elem())
		own.Elem().Set(v.Elem())
		c.detach(own.Elem())
		v.Set(own)
	case t != exprType || !c.replaced(v):
		c.detachHeld(v)
	}
}

func (c *Copier) replaced(place reflect.Value) bool {
	if c.Replace == nil {
		return false
	}
	e := c.Replace(place.Interface().(Expr))
	if e != nil {
		place.Set(reflect.ValueOf(e))
	}
	return e != nil
}

// detachHeld is detach for the node in an interface.
func (c *Copier) detachHeld(place reflect.Value) {
	node := reflect.New(place.Elem().Type()).Elem()
	node.Set(place.Elem())
	c.detach(node)
	place.Set(node)
}
