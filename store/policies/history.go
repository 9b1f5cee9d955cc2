package policies

import (
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// earlierPolicies saves parsing them for every page, by their text.
var earlierPolicies sync.Map

// InForceSince returns the policies that have held since a time, oldest first. The last is today's.
// The caller must not change them.
func InForceSince(c *db.Conn, since time.Time) ([]*policy.Policy, error) {
	bodies := db.Column[string](c, `SELECT body FROM policies WHERE version < (SELECT policy_version FROM control)
		AND version >= coalesce((SELECT max(version) FROM policies WHERE published_at < $1), 0) ORDER BY version`, since)
	var inForce []*policy.Policy
	for _, body := range bodies {
		earlier, err := decodeOnce(body)
		if err != nil {
			return nil, err
		}
		inForce = append(inForce, earlier)
	}
	today, err := Terms(c)
	return append(inForce, today), err
}

func decodeOnce(body string) (*policy.Policy, error) {
	cached, _ := earlierPolicies.Load(body)
	if known, found := cached.(*policy.Policy); found {
		return known, nil
	}
	decoded, err := policy.Decode(body)
	if err != nil {
		return nil, err
	}
	earlierPolicies.Store(body, &decoded)
	return &decoded, nil
}
