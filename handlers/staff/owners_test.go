package staff

import (
	"net/url"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func (r *rig) provenOwner(name site.Site) func() *proof.Proof {
	link, err := testbed.StartProof(r.Context(), r.Store, name)
	testbed.Must(r, err)
	current := func() *proof.Proof {
		claim, err := r.Store.Owners.ProofByLink(r.Context(), link)
		testbed.Must(r, err)
		return claim
	}
	testbed.Must(r, r.Store.Owners.RecordCheck(r.Context(), current(), proof.DNS, proof.Found, proof.Reply{}, audit.ByOwner))
	return current
}

func TestStaffEndAnOwnersLink(t *testing.T) {
	r := newRig(t)
	claim := r.provenOwner("a.test")
	const path = "/staff/sites/a.test/links/1"
	r.Want(r.Get("/staff/sites/a.test", r.admin), 200, string(claim().Token), path)
	r.Want(r.Get(path, r.admin), 200, "cannot be undone")
	r.Want(r.Post(path, nil, r.admin), 422)
	r.Want(r.Post("/staff/sites/b.test/links/1", url.Values{"why": {"sold"}}, r.admin), 404)
	testbed.Equal(t, "valid", claim().Valid(r.Clock.Now()), true)
	r.Want(r.Post(path, url.Values{"why": {"sold"}}, r.admin), 303)
	testbed.Must(t, r.Store.Owners.RecordCheck(t.Context(), claim(), proof.DNS, proof.Found, proof.Reply{}, audit.ByOwner))
	testbed.Equal(t, "valid, though its token is still there", claim().Valid(r.Clock.Now()), false)
	r.Want(r.Get("/staff/audit", r.admin), 200, "Ended an owner’s link", "sold")
}

func TestStaffAreAlertedWhileAnOwnedSiteIsOptedOut(t *testing.T) {
	r := newRig(t)
	r.provenOwner("a.test")
	_, err := testbed.OptOut(t.Context(), r.Store, []site.Site{"shop.a.test", "b.test"})
	testbed.Must(t, err)
	overview := r.Get("/staff/", r.reviewer)
	r.Want(overview, 200, "shop.a.test has a proven owner")
	testbed.Lacks(t, overview.Body, "b.test")
	_, _, err = r.Store.Lift(t.Context(), exclusion.Lift{Rule: site.Site("shop.a.test").Rule(), Sources: exclusion.Sources}, audit.ByOwner)
	testbed.Must(t, err)
	testbed.Lacks(t, r.Get("/staff/", r.reviewer).Body, "has a proven owner")
}

func TestStaffClearWhatAnEarlierOwnerSet(t *testing.T) {
	r := newRig(t)
	testbed.Must(t, testbed.SetOwnerSettings(t.Context(), r.Store, "a.test", policy.OwnerSettings{PausedUntil: r.Clock.Now().Add(policy.Day)}))
	r.Want(r.Get("/staff/sites/a.test", r.admin), 200, "Paused until", "Clear them")
	r.Want(r.Post("/staff/sites/a.test/wishes", nil, r.admin), 422)
	r.Want(r.Post("/staff/sites/a.test/wishes", url.Values{"cleared": {"sold"}}, r.admin), 303)
	testbed.Lacks(t, r.Get("/staff/sites/a.test", r.admin).Body, "Paused until", "Clear them")
}
