package handlers

import (
	"net/url"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func TestAProgramMustSayWhatAQueryOrARouteMeans(t *testing.T) {
	r := newRig(t, nil)
	for _, typed := range []string{"host.org/?author=anna", "host.org/#/anna", "host.org/index.php?user=3", "host.org?p=1", "hostt.orgg/#!anna"} {
		r.Want(r.OptOut(typed, wantJSON), 422, `"code":"has_path"`)
	}
	r.Want(r.Do("POST", "/opt-out", "site=host.org/%23/anna&scope=prefix", wantJSON), 422, `"code":"pattern"`)
	r.WantStopped("")
	r.Want(r.Do("POST", "/opt-out", "site=host.org/?author=anna&scope=prefix", wantJSON), 200, `"path":"/?author=anna"`)
	r.Want(r.Do("POST", "/opt-out", "site=b.org/%23/anna&scope=site", wantJSON), 200)
	r.Want(r.OptOut("a.org/?utm_source=mail#top", wantJSON), 200)
	r.WantStopped("a.org b.org host.org/?author=anna")
}

func TestAKnownFieldIsUsedOrRefused(t *testing.T) {
	r := newRig(t, webtest.Unpaced(func(c *config.Config) { c.Server.Submissions = true }))
	owner := r.ProveInDNS("a.test")
	open := r.Create("/report", "case_url", url.Values{"kind": {"security"}, "details": {"text"}})
	for _, refused := range []string{
		"POST /opt-out site=b.org&scope=domain bad_value",
		"POST /opt-out site=b.org/page&scope=url bad_value",
		"POST /opt-out site=b.org/page&scope=site&scope=prefix repeated_field",
		"POST /opt-out site=b.org&subdomains=1 unused_field",
		"POST /opt-out site=b.org&path=/anna unused_field",
		"POST /opt-out site=b.org&uses=search unused_field",
		"POST /opt-out?use=search site=b.org field_in_address",
		"POST /opt-out?site=c.org site=b.org field_in_address",
		"GET /status?site=b.org&use=search - unused_field",
		"GET /receipt?site=b.org&site=c.org - repeated_field",
		"POST /owner site=b.org&site=c.org repeated_field",
		"POST /owner site=b.org/+c.org too_many",
		"GET /owner?site=b.org&site=c.org - repeated_field",
		"POST /submit site=b.org&site=c.org repeated_field",
		"POST /robots-test robots=x&urls=/a&urls=/b repeated_field",
		"POST /takedown urls=b.org/x&reason=privacy&reason=copyright repeated_field",
		"POST /takedown urls=b.org/x&reason=privacy&scope=prefix unused_field",
		"POST /takedown urls=b.org/x&reason=privacy&urgent=very bad_value",
		"POST /takedown urls=b.org/x&reason=copyright&name=A unused_field",
		"POST /report kind=security&details=one&details=two repeated_field",
		"POST /report kind=lift&urls=b.org&use=search unused_field",
		"POST " + open + " message=text&action=withdraw bad_value",
		"GET " + owner + "?site=a.test&site=shop.a.test - repeated_field",
		"POST " + owner + " action=exclude&path=/&use=train-ai unused_field",
		"POST " + owner + " action=exclude&path=/a&path=/b repeated_field",
		"POST " + owner + " action=exclude&path=/a&scope=url unused_field",
		"POST " + owner + " action=exclude&path=/&site=shop.a.test unused_field",
		"POST " + owner + " action=exclude&path=/&subdomains=all bad_value",
		"POST " + owner + " action=exclude&path=/a&subdomains=true path_and_subdomains",
		"POST " + owner + " action=lift&scope=site&path=/a unused_field",
		"POST " + owner + " action=lift&scope=site&rule_path=/a unused_field",
		"POST " + owner + " action=pause&resume=1&delay=9 unused_field",
		"POST " + owner + " action=check&method=file&host=b.org choose",
	} {
		parts := strings.Fields(refused)
		method, path, body, code := parts[0], parts[1], parts[2], parts[3]
		if answer := r.Do(method, path, body, wantJSON); answer.Status != 422 || !strings.Contains(answer.Body, `"code":"`+code+`"`) {
			t.Errorf("%s: %d %.100s", refused, answer.Status, answer.Body)
		}
	}
	r.WantStopped("")
	testbed.Equal(t, "cases and proofs", []int{r.Count("cases"), r.Count("proofs")}, []int{1, 1})
	r.WantText(r.Do("POST", "/opt-out", "site=b.org&scope=domain"), 422, "Nothing was done", "“scope”", "site, prefix")
}

func TestATickIsReadHoweverItIsSpelt(t *testing.T) {
	r := newRig(t, nil)
	owner := r.ProveInDNS("a.test")
	r.WantText(r.Do("POST", owner, "action=exclude&path=/a&delete=on&confirm=no"), 422, "Delete the stored copies?")
	r.Want(r.Do("POST", owner, "action=exclude&path=/&subdomains=true"), 303)
	r.WantExcluded("shop.a.test", true)
}

func TestAFieldThatSaysNothingNewIsLetThrough(t *testing.T) {
	r := newRig(t, nil)
	r.Want(r.Do("POST", "/opt-out?utm_source=mail", "site=b.org/x&scope=&scope=site&scope=site&path=&subdomains=0&submit=Go", wantJSON), 200)
	r.WantStopped("b.org")
	r.Want(r.Do("HEAD", "/de/status?site=b.org", ""), 200)
}
