package extract

import (
	"encoding/json"

	"github.com/doorstep-bot/doorstep/internal/robots"
	"github.com/doorstep-bot/doorstep/internal/usage"
)

// TDMRepPath is where a site states its text and data mining reservations.
const TDMRepPath = "/.well-known/tdmrep.json"

// TDMRep applies the first matching rule of a tdmrep.json file to what is known
// of a target. A file that does not parse states nothing.
func TDMRep(file []byte, target string, known usage.Preferences) usage.Preferences {
	var rules []struct {
		Location    string      `json:"location"`
		Reservation json.Number `json:"tdm-reservation"`
		Policy      string      `json:"tdm-policy"`
	}
	if len(file) == 0 || json.Unmarshal(file, &rules) != nil {
		return known
	}
	for _, rule := range rules {
		if rule.Location != "" && robots.NewPattern(rule.Location).Matches(target) {
			return known.WithTDM(rule.Reservation.String(), rule.Policy)
		}
	}
	return known
}
