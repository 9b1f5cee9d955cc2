// Package reservation answers one question: has a site reserved a URL against a bot
// or a use, and by which line? It reads every file, header and tag in which a site
// can say so, and settles each doubt in the owner's favour.
package reservation

import (
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Reader is a bot. Without Names it is a use alone, to which Allow and Disallow say nothing.
type Reader struct {
	Names []string
	Uses  usage.Set
}

var (
	training   = usage.SetOf(usage.TrainAI)
	anyCrawler = []string{"*"}
)

// names are those whose terms the reader follows.
func (r Reader) names() []string {
	if len(r.Names) == 0 {
		return anyCrawler
	}
	return r.Names
}

// Mines reports whether the reader has a use for which more than robots.txt is read.
func (r Reader) Mines() bool { return r.Uses.Overlaps(usage.Mining) }

// Signal is the short word for a way of saying no.
type Signal string

// The signals.
const (
	ByRobots        Signal = "robots.txt"
	ByContentSignal Signal = "content-signal"
	ByContentUsage  Signal = "content-usage"
	ByTDMRep        Signal = "tdmrep"
	ByAITxt         Signal = "ai.txt"
	ByRSL           Signal = "rsl"
	ByNoAI          Signal = "noai"
)

func signalOf(field usage.Field) Signal {
	switch field {
	case usage.ContentUsage:
		return ByContentUsage
	case usage.TDMReservation:
		return ByTDMRep
	case usage.RobotsTag, usage.NegatedLabel:
		return ByNoAI
	default:
		return ByContentSignal
	}
}

// Verdict says what reserves a URL. It is zero if nothing does.
type Verdict struct {
	Signal Signal
	// File holds Line. It is zero where the page itself has spoken.
	File Wanted
	// Line has no number if it is a header or a tag.
	Line robots.Line
	// Unread is the licence that Line names, if the only objection is that no copy of it is held.
	Unread Wanted
}

// Reserved reports whether the reader must leave the URL alone.
func (v Verdict) Reserved() bool { return v.Signal != "" }

// IsUnlicensed reports whether Line, in robots.txt, names a licence of which no valid copy is held.
func (v Verdict) IsUnlicensed() bool { return v.Signal == ByRSL && v.File.Kind == Robots }
