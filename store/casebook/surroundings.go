package casebook

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/datasets"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// show loads a case with what the rest of the store says about it.
func show(c *db.Conn, condition string, key any) (*cases.Case, error) {
	k, err := load(c, condition, key)
	if err != nil {
		return nil, err
	}
	findDuplicate(c, k)
	loaders := []func(*db.Conn, *cases.Case) error{checkTargets}
	if k.Kind == cases.Takedown && len(k.InForce()) > 0 {
		loaders = append(loaders, loadConfirmations, loadRemovals)
	}
	if k.Kind == cases.Takedown && (k.Deleting || k.Spared || !k.Closed()) {
		loaders = append(loaders, loadOtherHolds)
	}
	if k.Kind == cases.Traffic {
		loaders = append(loaders, loadLimits)
	}
	for _, loadMore := range loaders {
		if err := loadMore(c, k); err != nil {
			return nil, err
		}
	}
	return k, c.Err
}

func findDuplicate(c *db.Conn, k *cases.Case) {
	if k.Closed() {
		return
	}
	k.DuplicateOf = db.Value[int64](c, `SELECT coalesce(min((SELECT case_id FROM case_targets AS other JOIN cases ON id = case_id
			WHERE other.site = own.site AND other.path = own.path AND other.scope = own.scope AND case_id < $1 AND kind = $2 AND NOT left_out
			ORDER BY case_id LIMIT 1)), 0)
		FROM case_targets AS own WHERE case_id = $1 AND NOT left_out`, k.ID, k.Kind)
}

// checkTargets reads from today's exclusions what lifting has come to.
func checkTargets(c *db.Conn, k *cases.Case) error {
	terms, err := policies.Terms(c)
	if err != nil {
		return err
	}
	k.Records = map[site.Site]exclusion.Verdict{}
	for i, target := range k.Addresses {
		if k.Kind != cases.LiftOptOut && target.LiftedAt.IsZero() {
			continue
		}
		verdict, err := exclusions.Verdict(c, target.Start())
		if err != nil {
			return err
		}
		if k.Kind != cases.LiftOptOut {
			k.Addresses[i].Fetchable = !slices.ContainsFunc(verdict, func(e exclusion.Exclusion) bool { return e.Includes(target.Rule) })
			continue
		}
		k.Addresses[i].RefusedUses = verdict.Public().RefusedUses()
		k.Addresses[i].RefusedAtSite = verdict.OfWholeSite().RefusedUses()
		k.Records[target.Site] = verdict.From(exclusion.FromDNS)
		if k.State == cases.Approved || k.HasLifted {
			k.StillExcluded = dates.Latest(k.StillExcluded, verdict.Standing(terms).Since)
		}
	}
	return nil
}

func loadConfirmations(c *db.Conn, k *cases.Case) error {
	consumers, err := accounts.ConsumersOf(c, k.LastChange)
	isBehind := func(consumer cases.Consumer) bool { return consumer.Acked < k.LastChange }
	for _, consumer := range consumers {
		if isBehind(consumer) {
			k.Unconfirmed = append(k.Unconfirmed, consumer)
			continue
		}
		k.Confirmed = append(k.Confirmed, consumer)
		if !slices.ContainsFunc(consumers, func(other cases.Consumer) bool { return other.Bot == consumer.Bot && isBehind(other) }) {
			k.ConfirmedBots = append(k.ConfirmedBots, consumer.Bot)
		}
	}
	return err
}

// loadRemovals goes by when each exclusion last came, since undoing a decision can bring one back.
func loadRemovals(c *db.Conn, k *cases.Case) error {
	sets, err := datasets.All(c)
	if err != nil || len(sets) == 0 {
		return err
	}
	needed := db.Value[int64](c, `SELECT coalesce(max(seq), 0) FROM case_targets JOIN changes USING (site, path, scope)
		WHERE case_id = $1 AND `+inForce+` AND op = 'add' AND source = $2`, k.ID, exclusion.FromCase)
	for _, set := range sets {
		if set.Position >= needed {
			k.RemovedFrom = append(k.RemovedFrom, set.Name)
		} else {
			k.NotRemovedFrom = append(k.NotRemovedFrom, set.Name)
		}
	}
	return c.Err
}

func loadOtherHolds(c *db.Conn, k *cases.Case) error {
	rules := k.InForce()
	if !k.Closed() {
		rules = append(rules, k.Targets...)
	}
	held, err := exclusions.HeldAmong(c, rules, k.ID)
	k.OtherHolds = held.Extent
	return err
}
