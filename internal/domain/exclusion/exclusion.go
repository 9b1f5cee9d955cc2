// Package exclusion holds the rules of stopping: what an exclusion refuses, who may know of it,
// and who may lift it. What it does to stored pages is in package corpus.
package exclusion

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Source is where an exclusion came from. A rule stays in force until its last
// source is lifted.
type Source string

// The sources of exclusions.
const (
	FromForm   Source = "form"
	FromOwner  Source = "owner"
	FromStaff  Source = "staff"
	FromImport Source = "import"
	FromCase   Source = "case"
	// FromHold comes and goes only with a legal hold.
	FromHold Source = "hold"
	// FromDNS comes and goes only with the site's opt-out record.
	FromDNS Source = "dns"
	// FromList stands for every followed list. Each is a source of its own, from OfList.
	FromList Source = "list"
)

// Sources lists those that can be lifted and imported, apart from the followed lists.
var Sources = []Source{FromForm, FromOwner, FromStaff, FromImport, FromCase}

const listPrefix = FromList + ":"

var listName = regexp.MustCompile(`^[a-zA-Z0-9][\w.-]{0,63}$`)

// OfList is the source of a followed list's entries.
func OfList(name string) Source { return listPrefix + Source(name) }

// List returns the name of the followed list that is the source, or "".
func (s Source) List() string {
	name, isList := strings.CutPrefix(string(s), string(listPrefix))
	if !isList || !listName.MatchString(name) {
		return ""
	}
	return name
}

// Kind is FromList for any followed list, and else the source itself.
func (s Source) Kind() Source {
	if strings.HasPrefix(string(s), string(listPrefix)) {
		return FromList
	}
	return s
}

// IsAmong reports whether a choice of sources names this one, or its kind.
func (s Source) IsAmong(chosen []Source) bool {
	return slices.Contains(chosen, s) || slices.Contains(chosen, s.Kind())
}

// CanBeLifted is false of a hold's exclusion, of a record's, and of a source that does not exist.
func (s Source) CanBeLifted() bool {
	return slices.Contains(Sources, s) || s == FromList || s.List() != ""
}

// Exclusion is a rule from one source. A later request that refuses other uses
// is an exclusion of its own, so that taking it back leaves the earlier one.
type Exclusion struct {
	site.Rule
	Source Source
	// Uses are those that it refuses.
	Uses  usage.Set
	Since time.Time
	// Hides is set by the store, from corpus.Hides and the policy of the day.
	Hides bool
}

// Of makes an exclusion of each rule.
func Of(rules []site.Rule, uses usage.Set, source Source) []Exclusion {
	exclusions := make([]Exclusion, len(rules))
	for i, rule := range rules {
		exclusions[i] = Exclusion{Rule: rule, Source: source, Uses: uses}
	}
	return exclusions
}

// RulesOf returns the rule of each exclusion.
func RulesOf(exclusions []Exclusion) []site.Rule {
	rules := make([]site.Rule, len(exclusions))
	for i, e := range exclusions {
		rules[i] = e.Rule
	}
	return rules
}

// IsSameAs compares the key of two exclusions, and not their times.
func (e Exclusion) IsSameAs(other Exclusion) bool {
	return e.Rule == other.Rule && e.Source == other.Source && e.Uses == other.Uses
}

// Describe spells a rule, and the uses concerned unless that is all of them.
func Describe(rule site.Rule, uses usage.Set) string {
	if uses == usage.Everything {
		return rule.String()
	}
	return rule.String() + " (" + uses.String() + ")"
}

// OptOuts is one request from the public form.
type OptOuts struct {
	Rules []site.Rule
	// Uses are those refused. They add to what is refused already.
	Uses usage.Set
	// Undo, unless it is empty, may undo the opt-outs that are new.
	Undo secret.Token
	// EarlierUndo is another token of the same person. Its rights to Rules pass to Undo.
	EarlierUndo secret.Token
	// Question is the same for requests that differ only in their answers.
	Question string
	// Instead lists the choices that were turned down. Any that this person gave as an answer to the same Question is undone.
	Instead []site.Rule
}

// Repeated returns the request's rules that were stopped before, given the exclusions that it has added.
func (o OptOuts) Repeated(added []Change) []site.Rule {
	return slices.DeleteFunc(slices.Clone(o.Rules), func(rule site.Rule) bool {
		return slices.ContainsFunc(added, func(change Change) bool { return change.Rule == rule })
	})
}
