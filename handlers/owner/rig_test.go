package owner

import (
	"testing"

	"github.com/doorstep-bot/doorstep/handlers"
	"github.com/doorstep-bot/doorstep/handlers/tools"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

const wantJSON = webtest.WantJSON

type rig struct{ *webtest.Rig }

func newRig(t *testing.T, adjust func(*config.Config)) rig {
	t.Helper()
	r := rig{webtest.New(t, adjust)}
	r.Serve("", handlers.New(r.Front, Routes, tools.Routes))
	return r
}

// crawledRig has a real crawler behind the pages.
type crawledRig struct {
	rig
	*webtest.Crawler
}

func newCrawledRig(t *testing.T, adjust func(*config.Config)) crawledRig {
	t.Helper()
	r := newRig(t, webtest.Unpaced(adjust))
	return crawledRig{r, r.NewCrawler()}
}

var checkFile = map[string][]string{"action": {"check"}, "method": {"file"}}

// proveByFile publishes a new link's token in place of any other, and has it checked.
func (r crawledRig) proveByFile(host string) (link string) {
	r.Helper()
	link, record := r.Claim(host)
	r.Web.Reply(host+proof.FilePath, 200, record)
	r.Want(r.Post(link, checkFile), 303)
	r.Crawl()
	r.wantProved(link)
	return link
}

func (r rig) wantProved(link string) {
	r.Helper()
	r.Want(r.Get(link, wantJSON), 200, `"verified":true`)
}
