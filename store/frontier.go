package store

import (
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/frontier"
)

// The frontier's types. Its methods are the Store's too.
//
//nolint:revive // each is described where it is declared
type (
	Claim     = frontier.Claim
	Digest    = frontier.Digest
	Discovery = frontier.Discovery
	Entry     = frontier.Entry
	Errand    = frontier.Errand
	Fetch     = frontier.Fetch
	Lease     = frontier.Lease
	Link      = frontier.Link
	Origin    = frontier.Origin
	Outcome   = frontier.Outcome
	Pace      = frontier.Pace
	Pick      = frontier.Pick
	Purpose   = frontier.Purpose
	Rest      = frontier.Rest
	Seed      = frontier.Seed
	Seeded    = frontier.Seeded
	SiteState = frontier.SiteState
	Wait      = frontier.Wait
)

// The outcomes.
const (
	Queued      = frontier.Queued
	Kept        = frontier.Kept
	Unchanged   = frontier.Unchanged
	Listed      = frontier.Listed
	Rules       = frontier.Rules
	Checked     = frontier.Checked
	Redirected  = frontier.Redirected
	Unfollowed  = frontier.Unfollowed
	Gone        = frontier.Gone
	Failed      = frontier.Failed
	Interrupted = frontier.Interrupted
	OtherFile   = frontier.OtherFile
	Unreadable  = frontier.Unreadable
	NoIndex     = frontier.NoIndex
	UseRefused  = frontier.UseRefused
	OffTopic    = frontier.OffTopic
	Duplicate   = frontier.Duplicate
	Disallowed  = frontier.Disallowed
	Excluded    = frontier.Excluded
	NotPublic   = frontier.NotPublic
	TooDeep     = frontier.TooDeep
)

// The reasons for waiting.
const (
	WaitNone           = frontier.WaitNone
	WaitPace           = frontier.WaitPace
	WaitBackoff        = frontier.WaitBackoff
	WaitCap            = frontier.WaitCap
	WaitQuiet          = frontier.WaitQuiet
	WaitOwner          = frontier.WaitOwner
	WaitRules          = frontier.WaitRules
	WaitScope          = frontier.WaitScope
	WaitExcluded       = frontier.WaitExcluded
	WaitUnreachableBot = frontier.WaitUnreachableBot
)

// The purposes of errands.
const (
	ForRobots = frontier.ForRobots
	ForProof  = frontier.ForProof
)

// The frontier's limits.
const (
	LeaseTime   = frontier.LeaseTime
	MaxPriority = frontier.MaxPriority
)

// The reasons for which Permit refuses.
var (
	ErrLeaseLost  = frontier.ErrLeaseLost
	ErrPaused     = frontier.ErrPaused
	ErrSuperseded = frontier.ErrSuperseded
)

// RobotsErrandFor starts a reading of an origin's robots.txt.
func RobotsErrandFor(root site.URL) *Errand { return frontier.RobotsErrandFor(root) }

// queue is embedded under this name, so that it is no exported field.
type queue = frontier.Frontier

func (c *conn) frontier() frontier.Conn { return frontier.Conn{Conn: c.Conn, Bans: bansOf} }

func bansOf(c *db.Conn, urls []site.URL) []frontier.Ban {
	bans := make([]frontier.Ban, len(urls))
	for i, verdict := range (&conn{Conn: c}).check(urls) {
		bans[i] = frontier.Ban{Excluded: verdict.Excluded(), WholeSite: !verdict.WholeSiteSince().IsZero(), LeavesNoTrace: verdict.leavesNoTrace()}
	}
	return bans
}
