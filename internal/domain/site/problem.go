package site

import (
	"errors"
	"fmt"
)

// Problem is the reason an input was refused. Its value is the code that the
// JSON answers carry.
type Problem string

// The reasons for refusing an input.
const (
	Empty        Problem = "empty"
	NotASite     Problem = "not_a_site"
	PublicSuffix Problem = "public_suffix"
	Email        Problem = "email"
	BadScheme    Problem = "scheme"
	NotPublic    Problem = "not_public"
	Wildcard     Problem = "wildcard"
	HasPath      Problem = "has_path"
	TooLong      Problem = "too_long"
	TooMany      Problem = "too_many"
	TooDeep      Problem = "too_deep"
	Pattern      Problem = "pattern"
	Prose        Problem = "prose"
)

var explanations = map[Problem]string{
	Empty:        "no address given",
	NotASite:     "not a site name or web address",
	PublicSuffix: "a public suffix shared by many sites, not a site",
	Email:        "an e-mail address, not a site",
	BadScheme:    "only http and https addresses are crawled",
	NotPublic:    "not on the public internet",
	Wildcard:     "a wildcard; name the site and use the scope domain",
	HasPath:      "has a path; use the scope prefix or url, or give the site alone",
	TooLong:      fmt.Sprintf("longer than %d bytes", maxURLBytes),
	TooMany:      fmt.Sprintf("more than %d addresses", MaxPerSubmission),
	TooDeep:      fmt.Sprintf("a prefix of more than %d parts", maxPrefixParts),
	Pattern:      "a pattern or a part after #, which no exclusion can match",
	Prose:        "a log line or a sentence, not a list of addresses",
}

func (p Problem) Error() string { return explanations[p] }

// ProblemOf returns the Problem in an error from this package.
func ProblemOf(err error) Problem {
	if problem, ok := errors.AsType[Problem](err); ok {
		return problem
	}
	return NotASite
}
