package webtest

import (
	"net/netip"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Lab configures three bots: the built-in Searcher, a Trainer, and an Assistant that does research too.
func Lab(c *config.Config) {
	c.Bot.Name, c.Bot.IPRanges = "Searcher", []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
	c.Bots = []policy.OtherBot{
		{
			Name: "Trainer", UserAgent: "Mozilla/5.0 (compatible; Trainer/2.0; +mailto:bots@example.org)",
			Uses:     []usage.Use{usage.TrainAI},
			IPRanges: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}, Promises: []string{"stop", "robots"},
			Purpose: policy.Words{"en": "Trains models."},
		},
		{Name: "Assistant", Uses: []usage.Use{usage.AIUse, usage.Research}},
	}
}

// Republish changes the published policy, as a restart with another configuration would.
func (r *Rig) Republish(change func(*policy.Policy)) {
	r.Helper()
	published, err := r.Store.Policies.Published(r.Context())
	testbed.Must(r, err)
	change(&published.Policy)
	testbed.Must(r, r.Store.Publish(r.Context(), published.Policy, policies.ByServe))
	testbed.Must(r, r.Front.Refresh(r.Context()))
}
