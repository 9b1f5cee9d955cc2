package exclusion

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// A legal hold is an exclusion, so that its pages are hidden and no later request
// overwrites them. It also keeps every deletion away from them.

// HoldEnding is what becomes of the pages when a hold ends.
type HoldEnding string

// The endings.
const (
	EndByDeleting  HoldEnding = "delete"
	EndByRestoring HoldEnding = "restore"
)

// HoldEndings lists every ending.
var HoldEndings = []HoldEnding{EndByDeleting, EndByRestoring}

// Action is what the audit log calls the ending.
func (e HoldEnding) Action() audit.Action {
	if e == EndByDeleting {
		return audit.EndHoldByDeleting
	}
	return audit.EndHoldByRestoring
}

// Extent is how much of some addresses is under a hold.
type Extent int

// The extents.
const (
	NoneHeld Extent = iota
	SomeHeld
	AllHeld
)

// Held is what holds cover of some rules.
type Held struct {
	Extent Extent
	// Rules has those that are held whole, and the parts of the others that are.
	Rules []site.Rule
}

// HeldAmong works out what the holds cover of the rules.
func HeldAmong(rules, holds []site.Rule) (held Held) {
	whole := 0
	for _, rule := range rules {
		if slices.ContainsFunc(holds, func(hold site.Rule) bool { return hold.Includes(rule) }) {
			held.Rules = append(held.Rules, rule)
			whole++
			continue
		}
		for _, hold := range holds {
			if rule.Includes(hold) {
				held.Rules = append(held.Rules, hold)
			}
		}
	}
	switch {
	case len(held.Rules) == 0:
		held.Extent = NoneHeld
	case whole == len(rules):
		held.Extent = AllHeld
	default:
		held.Extent = SomeHeld
	}
	return held
}
