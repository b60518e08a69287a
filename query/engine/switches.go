package engine

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/query/internal/optimize"
	"github.com/cairn/cairn/query/internal/physical"
)

// Switches turn parts of the engine off, so that tests can hold its answers against those of a plainer one.
// The zero value has everything on.
type Switches struct {
	// Off names rules that are not to run, from [OptimizerRules] and [PhysicalRules].
	Off []string
	// Minimal switches all of [OptimizerRules] off.
	Minimal bool
	// Check verifies the plan after each rule, and names the rule that broke it.
	Check bool
	// MaxRounds, unless zero, replaces the limit on the rounds of a recursive query.
	MaxRounds int
}

// OptimizerRules returns the names of the logical rewrites that can be switched off.
func OptimizerRules() []string { return optimize.OptionalRules() }

// PhysicalRules returns the names of the access paths and operator choices that can be switched off.
func PhysicalRules() []string { return physical.OptionalRules() }

// validate refuses a name that is no rule's, since a test that gave it would compare a plan with itself.
func (s Switches) validate() error {
	for _, name := range s.Off {
		if !slices.Contains(OptimizerRules(), name) && !slices.Contains(PhysicalRules(), name) {
			return fmt.Errorf("there is no rule %q that can be switched off", name)
		}
	}
	return nil
}

// changePlans reports whether plans differ from the usual ones, and so must stay out of the cache.
func (s Switches) changePlans() bool { return s.Minimal || len(s.Off) > 0 }
