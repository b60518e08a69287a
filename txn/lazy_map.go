package txn

import "sync"

// A lazyMap caches what is computed from an immutable value, by the id of a column or key.
type lazyMap[V any] struct{ values sync.Map }

func (m *lazyMap[V]) load(id uint64) *V {
	value, _ := m.values.Load(id)
	kept, _ := value.(*V)
	return kept
}

func (m *lazyMap[V]) all(yield func(uint64, *V) bool) {
	m.values.Range(func(id, value any) bool { return yield(id.(uint64), value.(*V)) })
}

func (m *lazyMap[V]) get(id uint64, compute func() V) *V {
	if kept := m.load(id); kept != nil {
		return kept
	}
	value := compute()
	m.values.Store(id, &value)
	return &value
}
