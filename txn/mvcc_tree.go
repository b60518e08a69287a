package txn

import (
	"cmp"
	"iter"
	"math/rand/v2"
)

// A tree is an immutable sorted map: a treap whose changes copy one path. The zero tree is empty.
type tree[K cmp.Ordered, V any] struct{ root *node[K, V] }

type node[K cmp.Ordered, V any] struct {
	key         K
	value       V
	priority    uint32
	left, right *node[K, V]
}

func (t tree[K, V]) empty() bool { return t.root == nil }

// get returns the zero V for a missing key.
func (t tree[K, V]) get(key K) (value V) {
	for n := t.root; n != nil; {
		switch {
		case key == n.key:
			return n.value
		case key < n.key:
			n = n.left
		default:
			n = n.right
		}
	}
	return value
}

func (t tree[K, V]) with(key K, value V) tree[K, V] { return tree[K, V]{t.root.with(key, value)} }
func (t tree[K, V]) without(key K) tree[K, V]       { return tree[K, V]{t.root.without(key)} }

func (t tree[K, V]) all() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { t.root.walk(yield) }
}

func (n *node[K, V]) walk(yield func(K, V) bool) bool {
	return n == nil || n.left.walk(yield) && yield(n.key, n.value) && n.right.walk(yield)
}

// with returns a new node, which its caller may therefore rotate in place.
func (n *node[K, V]) with(key K, value V) *node[K, V] {
	if n == nil {
		return &node[K, V]{key: key, value: value, priority: rand.Uint32()}
	}
	c := *n
	switch {
	case key == n.key:
		c.value = value
	case key < n.key:
		c.left = n.left.with(key, value)
		if top := c.left; top.priority > c.priority {
			c.left, top.right = top.right, &c
			return top
		}
	default:
		c.right = n.right.with(key, value)
		if top := c.right; top.priority > c.priority {
			c.right, top.left = top.left, &c
			return top
		}
	}
	return &c
}

func (n *node[K, V]) without(key K) *node[K, V] {
	if n == nil {
		return nil
	}
	c := *n
	switch {
	case key == n.key:
		return n.left.join(n.right)
	case key < n.key:
		c.left = n.left.without(key)
	default:
		c.right = n.right.without(key)
	}
	return &c
}

func (n *node[K, V]) join(greater *node[K, V]) *node[K, V] {
	if n == nil || greater == nil {
		return cmp.Or(n, greater)
	}
	if n.priority > greater.priority {
		c := *n
		c.right = n.right.join(greater)
		return &c
	}
	c := *greater
	c.left = n.join(greater.left)
	return &c
}
