package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// DeleteAsOwner adds an owner's exclusions, all or none. Their pages are hidden whatever the policy
// says, and deleted by a chore. It returns the time by which Pages.OrderedAt finds them again.
func (s *Store) DeleteAsOwner(ctx context.Context, rules []site.Rule) (orderedAt time.Time, err error) {
	err = s.db.Write(ctx, "deleting for an owner", db.Urgent, func(c *db.Conn) error {
		orderedAt = c.Now
		return excludeAsOwner(c, rules, true)
	})
	return orderedAt, err
}

func excludeAsOwner(c *db.Conn, rules []site.Rule, deleteNow bool) error {
	wanted := exclusion.Of(rules, usage.Everything, exclusion.FromOwner)
	_, err := exclusions.AddOnRecord(c, wanted, audit.ByOwner)
	for _, rule := range rules {
		casebook.NoteRepeatedOptOut(c, rule, exclusion.FromOwner)
	}
	if err != nil || !deleteNow {
		return err
	}
	exclusions.DeleteNow(c, wanted)
	for _, rule := range rules {
		logbook.AuditRule(c, audit.ByOwner, audit.DeletePages, rule, usage.Everything)
	}
	return nil
}
