package staff

import (
	"net/url"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAFormalNoticeLivesAndGoesWithTheCasesText(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "x"}, func(c *config.Config) { c.Cases.FormalNotices = true })
	testbed.Lacks(t, r.Get("/").Body+r.Get("/opt-out").Body+r.Get("/report").Body, `name="contact"`)
	page := r.Get("/takedown")
	r.Want(page, 200, "erased with it")
	notice := url.Values{"urls": {"a.test/x"}, "reason": {"privacy"}, "name": {"Ann Author"}, "contact": {"ann@law.test"}, "good_faith": {"1"}}
	r.Want(r.Press(page, "Send", notice), 422, "Only a copyright or other legal request", "Ann Author")
	notice.Set("reason", "copyright")
	r.Want(r.Follow(r.Press(page, "Send", notice)), 200, "Ann Author")
	r.Want(r.settle(1, "Approve", nil), 200, "Ann Author", "ann@law.test", "in good faith")
	testbed.Lacks(t, r.Get(r.proveOwner("a.test")).Body+r.Get("/staff/audit").Body+r.Get("/staff/sites/a.test").Body, "Ann Author", "law.test")
	r.after(31 * policy.Day)
	testbed.Lacks(t, r.casePage(1).Body, "Ann Author", "law.test", "good faith")
	if !testbed.OnPostgres() {
		testbed.Lacks(t, testbed.StoreFiles(t, r.StoreURL), "Ann Author", "law.test")
	}
}

func TestWithoutTimeToUndoApprovalDeletesAtOnce(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "x"}, func(c *config.Config) { c.Cases.Undo = 0 })
	r.request("legal", "a.test/x")
	r.Want(r.casePage(1), 200, "Deleting cannot be undone")
	testbed.Lacks(t, r.settle(1, "Approve", nil).Body, `value="undo"`)
	r.wantPages("", 0)
}
