// Package usage holds what a publisher says its content may be used for:
// AIPREF's Content-Usage, Cloudflare's Content-Signal, TDMRep and "noai".
package usage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dunglas/httpsfv"
)

// Use is something that an operator does with pages.
type Use string

// The uses that an operator can declare.
const (
	Search   Use = "search"
	AIUse    Use = "ai-use"
	TrainAI  Use = "train-ai"
	Archive  Use = "archive"
	Research Use = "research"
)

// Uses lists every use. A new one goes at the end; see Set.
var Uses = [...]Use{Search, AIUse, TrainAI, Archive, Research}

// IsMining reports whether a TDMRep reservation speaks to the use.
func (u Use) IsMining() bool { return u == AIUse || u == TrainAI || u == Research }

// Answer is a publisher's word on one use; empty means unstated.
type Answer string

// The stated answers.
const (
	Yes Answer = "y"
	No  Answer = "n"
)

// Preferences is everything stated about one page.
type Preferences struct {
	Search    Answer `json:"search,omitempty"`
	AIUse     Answer `json:"ai-use,omitempty"`
	TrainAI   Answer `json:"train-ai,omitempty"`
	Mining    Answer `json:"tdm,omitempty"` // "n" is tdm-reservation: 1
	TDMPolicy string `json:"tdm-policy,omitempty"`
}

// Merge combines two statements: any refusal wins, then any permission.
func (p Preferences) Merge(other Preferences) Preferences {
	p.Search = stricter(p.Search, other.Search)
	p.AIUse = stricter(p.AIUse, other.AIUse)
	p.TrainAI = stricter(p.TrainAI, other.TrainAI)
	p.Mining = stricter(p.Mining, other.Mining)
	p.TDMPolicy = cmp.Or(p.TDMPolicy, other.TDMPolicy)
	return p
}

func stricter(a, b Answer) Answer {
	if a == No || b == "" {
		return a
	}
	return b
}

const maxPolicyURLBytes = 2048

// WithTDM applies a TDMRep statement, which overrides earlier ones.
func (p Preferences) WithTDM(reservation, policy string) Preferences {
	switch strings.TrimSpace(reservation) {
	case "1":
		p.Mining = No
	case "0":
		p.Mining = Yes
	}
	policy = strings.TrimSpace(policy)
	if policy != "" && len(policy) <= maxPolicyURLBytes {
		p.TDMPolicy = policy
	}
	return p
}

// RefusesAny reports whether the publisher refuses one of the uses.
func (p Preferences) RefusesAny(uses []Use) bool {
	return slices.ContainsFunc(uses, func(use Use) bool {
		return use == Search && p.Search == No || use == AIUse && p.AIUse == No ||
			use == TrainAI && p.TrainAI == No || use.IsMining() && p.Mining == No
	})
}

// ParseContentUsage reads an AIPREF dictionary. One that does not parse states nothing.
func ParseContentUsage(value string) Preferences {
	dictionary, err := httpsfv.UnmarshalDictionary([]string{value})
	if err != nil {
		return Preferences{}
	}
	answer := func(use Use) Answer {
		member, _ := dictionary.Get(string(use))
		item, _ := member.(httpsfv.Item)
		if token, _ := item.Value.(httpsfv.Token); token == "y" || token == "n" {
			return Answer(token)
		}
		return ""
	}
	return Preferences{Search: answer(Search), AIUse: answer(AIUse), TrainAI: answer(TrainAI)}
}

// ParseContentSignal reads a list such as "search=yes, ai-train=no".
func ParseContentSignal(value string) Preferences {
	var all Preferences
	for pair := range strings.SplitSeq(strings.ToLower(value), ",") {
		key, word, _ := strings.Cut(pair, "=")
		answer := map[string]Answer{"yes": Yes, "no": No}[strings.TrimSpace(word)]
		switch strings.TrimSpace(key) {
		case "search":
			all.Search = stricter(all.Search, answer)
		case "ai-input":
			all.AIUse = stricter(all.AIUse, answer)
		case "ai-train":
			all.TrainAI = stricter(all.TrainAI, answer)
		}
	}
	return all
}
