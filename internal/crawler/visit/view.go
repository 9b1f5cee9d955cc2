package visit

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// View tells what a site's rules and pace allow one bot. It needs no lease, and can send nothing.
type View struct {
	Site site.Site
	// State is refreshed by each commit of a visit, which also saves its Pace.
	State frontier.SiteState
	// Rules is what LoadRules or Send has just loaded. A job, a reading or a commit may drop them.
	Rules *Rules

	visitor *Visitor
	store   *store.Store
	policy  *policy.Policy

	bot        *Bot
	crawlDelay time.Duration
	doing      policy.Work
	reserved   budget
}

// View looks at a site that somebody else may be visiting. The view must be closed.
func (v *Visitor) View(name site.Site, state frontier.SiteState) *View {
	return &View{Site: name, State: state, visitor: v, store: v.Store, policy: &v.Policy, reserved: v.budget}
}
