package store

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Verdict is the exclusions that cover one URL.
type Verdict []Exclusion

// For keeps the exclusions that refuse one of a reader's uses.
func (v Verdict) For(reader usage.Set) Verdict {
	return v.where(func(e Exclusion) bool { return e.Uses.Overlaps(reader) })
}

func (v Verdict) from(source Source) Verdict {
	return v.where(func(e Exclusion) bool { return e.Source == source })
}

func (v Verdict) ofWholeSite() Verdict {
	return v.where(func(e Exclusion) bool { return e.Path == "" })
}

func (v Verdict) where(isKept func(Exclusion) bool) (kept Verdict) {
	for _, e := range v {
		if isKept(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// Refused returns the uses that any of the exclusions refuses.
func (v Verdict) Refused() usage.Set {
	refused := usage.Nothing
	for _, e := range v {
		refused = refused.With(e.Uses)
	}
	return refused
}

// Excluded reports whether the URL must not be fetched.
func (v Verdict) Excluded() bool { return len(v) > 0 }

// Hidden reports whether a stored copy must not be shown either.
func (v Verdict) Hidden() bool {
	return slices.ContainsFunc(v, func(e Exclusion) bool { return e.hides })
}

// leavesNoTrace is true where not even the URL is kept: on an excluded site, and under a takedown.
func (v Verdict) leavesNoTrace() bool {
	return slices.ContainsFunc(v, func(e Exclusion) bool { return e.Path == "" || e.Source == FromCase })
}

// WholeSiteSince returns since when the URL's whole site is excluded, or zero.
func (v Verdict) WholeSiteSince() (since time.Time) {
	for _, e := range v {
		if e.Path == "" && (since.IsZero() || e.Since.Before(since)) {
			since = e.Since
		}
	}
	return since
}
