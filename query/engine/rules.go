package engine

import (
	"sync"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/bind"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// A rulesCache has the bound rules of the tables that a plan has written to. They are bound at first use, since only
// then is it known which tables a delete cascades to, and what a definition is once the statement has changed it.
type rulesCache struct {
	mu    sync.Mutex
	rules map[*catalog.TableDef]*plan.Rules
}

func (x *Execution) rulesOf(cache *rulesCache, def *catalog.TableDef) (*plan.Rules, error) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if rules := cache.rules[def]; rules != nil {
		return rules, nil
	}
	rules, err := bind.Rules(x.env.Context, &bind.Context{Catalog: x.Catalog, Custom: x.Functions.all(), Results: x.env.Results}, def)
	if err != nil {
		return nil, err
	}
	if cache.rules == nil {
		cache.rules = map[*catalog.TableDef]*plan.Rules{}
	}
	cache.rules[def] = rules
	return rules, nil
}

// TableName returns the full name of the table that a name refers to along the search path or, if there is none, would create.
func (x *Execution) TableName(name string) string {
	return (&bind.Context{Catalog: x.Catalog, Settings: x.Settings}).TableName(name)
}

// CheckSearchPath returns an error unless some text is names with commas between them.
func CheckSearchPath(text string) error {
	_, err := parse.Names(text)
	return err
}
