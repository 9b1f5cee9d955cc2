package templates

import (
	"net/url"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// LimitValues fills LimitFields in.
func LimitValues(limits policy.Limits) url.Values {
	values := url.Values{}
	for name, number := range map[string]int{"delay": int(limits.Delay / time.Second), "cap": limits.DailyCap} {
		if number > 0 {
			values.Set(name, strconv.Itoa(number))
		}
	}
	return values
}

// RobotsAge says what came of the last reading of an origin's robots.txt, and when.
func RobotsAge(v View, origin *frontier.Origin) phrase.Phrase {
	address := phrase.Text("Address", origin.Root.String()+"robots.txt")
	if origin.ReadAt.IsZero() {
		return phrase.New("robots_unreachable", address)
	}
	age := max(v.Now.Sub(origin.ReadAt), 0)
	for _, unit := range []time.Duration{policy.Day, time.Hour, time.Minute, time.Second} {
		if age >= 2*unit || unit == time.Second {
			age = age.Truncate(unit)
			break
		}
	}
	id := phrase.ID("robots_copy")
	if origin.Status >= 400 {
		id = "robots_absent"
	}
	return phrase.New(id, address, phrase.Moment("Moment", origin.ReadAt), phrase.Span("Time", age))
}
