package reservation

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// ReservesMore reports whether some URL may be reserved now that was not before. It errs towards true.
func (f *Files) ReservesMore(than *Files, r Reader) bool {
	return refusesMore(than.robotsClauses(r), f.robotsClauses(r)) ||
		r.Mines() && f.tdmRep.reservesMore(than.tdmRep) ||
		refusesMore(than.aiTxtClauses(r), f.aiTxtClauses(r)) ||
		f.licencesRefuseMore(than, r)
}

func (f *Files) robotsClauses(r Reader) []robots.Clause {
	return slices.DeleteFunc(f.robots.Clauses(r.names(), r.Uses), func(c robots.Clause) bool {
		return c.Contest.Use == usage.Nothing && len(r.Names) == 0
	})
}

func (f *Files) licencesRefuseMore(than *Files, r Reader) bool {
	namedBefore := than.namedByRobots(r, nil)
	for _, named := range f.namedByRobots(r, nil) {
		var before []robots.Clause
		if slices.ContainsFunc(namedBefore, func(known robots.Licence) bool { return known.URL == named.URL }) {
			before = than.licences[named.URL].clauses(r.Uses)
		}
		if refusesMore(before, f.licences[named.URL].clauses(r.Uses)) {
			return true
		}
	}
	// Any page may link to any of them.
	for _, held := range []map[string]*licence{than.licences, f.licences} {
		for address := range held {
			if refusesMore(than.licences[address].clauses(r.Uses), f.licences[address].clauses(r.Uses)) {
				return true
			}
		}
	}
	return false
}

func anyRefuses(clauses []robots.Clause) bool {
	return slices.ContainsFunc(clauses, func(c robots.Clause) bool { return c.Refuses })
}

// refusesMore looks for a new refusal, and for an exception to a refusal that has gone.
func refusesMore(before, after []robots.Clause) bool {
	was, is := indexOf(before), indexOf(after)
	isNewRefusal := func(c robots.Clause) bool { return c.Refuses && !was.has[c] && !was.covers(c) }
	isLostException := func(c robots.Clause) bool { return !c.Refuses && !is.has[c] && is.refusing[c.Contest] }
	return slices.ContainsFunc(after, isNewRefusal) || slices.ContainsFunc(before, isLostException)
}

type clauseIndex struct {
	has                map[robots.Clause]bool
	refusing, granting map[robots.Contest]bool
}

func indexOf(clauses []robots.Clause) clauseIndex {
	index := clauseIndex{has: map[robots.Clause]bool{}, refusing: map[robots.Contest]bool{}, granting: map[robots.Contest]bool{}}
	for _, c := range clauses {
		index.has[c] = true
		if c.Refuses {
			index.refusing[c.Contest] = true
		} else {
			index.granting[c.Contest] = true
		}
	}
	return index
}

// covers reports whether a refusal without exceptions takes in every path of another.
func (index clauseIndex) covers(c robots.Clause) bool {
	const mostTried = 200
	plain := c.Pattern[:min(strings.IndexAny(c.Pattern+"*", "*$%"), mostTried)]
	if plain == "" {
		plain = "/"
	}
	for end := range len(plain) + 1 {
		c.Pattern = plain[:end]
		if index.has[c] {
			return !index.granting[c.Contest]
		}
	}
	return false
}

// reservesMore is false if the rules come of the old ones by dropping reservations and adding exceptions.
func (t tdmRep) reservesMore(than tdmRep) bool {
	reserves := func(rule tdmRule) bool { return rule.answer == usage.No }
	if len(than) > 0 && reserves(than[0]) && strings.Trim(than[0].location.String(), "*") == "/" {
		return false
	}
	for len(t) > 0 && len(than) > 0 {
		switch {
		case t[0].answer == than[0].answer && t[0].location.String() == than[0].location.String():
			t, than = t[1:], than[1:]
		case !reserves(t[0]):
			t = t[1:]
		case reserves(than[0]):
			than = than[1:]
		default:
			return true
		}
	}
	return slices.ContainsFunc(t, reserves)
}
