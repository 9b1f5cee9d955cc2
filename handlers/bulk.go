package handlers

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/templates"
)

// bulkLists serves the lists of many sites. They count towards none of the form's limits.
type bulkLists struct {
	*public
	checks, names *web.Limiter[netip.Prefix]
	// Each lane has one place, which leaves cores and readers to the form. A list that is slow to read holds up no status.
	reading, working *web.Lane
}

func (p *public) bulkRoutes(r chi.Router) {
	const atOnce, perClient = 16, 4
	b := bulkLists{
		public: p, checks: p.Hourly(p.Config.Server.ToolsPerHour), names: p.Hourly(bulk.NamesPerHour),
		reading: web.NewLane(1, 1), working: web.NewLane(1, 1),
	}
	forms := r.With(p.SameOrigin, web.KeepForBack)
	forms.Get(templates.BulkPath, p.Handle(b.form))
	forms.With(p.LargeInLane, p.ListAsForm(bulk.MaxBytes)).Post(templates.BulkPath, p.HandleUpTo(bulk.MaxBytes, b.send))

	private := r.With(p.PrivateLink, p.InLane(web.NewLane(atOnce, perClient)))
	private.Get(templates.BulkPath+"/{link}", p.Handle(b.status))
	private.Post(templates.BulkPath+"/{link}", p.Handle(b.checkAgain))
	private.Get(templates.BulkPath+"/{link}"+templates.BulkResults, p.Handle(b.withReport(b.results)))
	private.Get(templates.BulkPath+"/{link}"+templates.BulkRecords, p.Handle(b.withReport(records)))
}

func (b bulkLists) form(x *web.Exchange) error { return x.Show(templates.Bulk(x.View(), x.Form)) }

func (b bulkLists) send(x *web.Exchange) error {
	link := web.LinkFor(x.Form)
	list, err := b.read(x)
	if err != nil {
		return err
	}
	x.Save(b.checks, 1, func() error { return b.Store.BulkLists.Add(x.Ctx, link, list, b.isRationed(x, len(list.Rows))) })
	if !x.Form.OK() {
		return x.Reject(templates.Bulk(x.View(), x.Form))
	}
	return accepted(x, link)
}

// read leaves in the form what a page can show again: what was pasted, as one text.
func (b bulkLists) read(x *web.Exchange) (list bulk.List, err error) {
	pasted, uses := x.Form.Values["site"], web.Uses(&x.Form)
	texts := slices.DeleteFunc(slices.Concat(pasted, x.Form.Values[web.FileField]), func(text string) bool { return text == "" })
	x.Form.Values.Del(web.FileField)
	x.Form.Values.Set("site", strings.Join(pasted, "\n"))
	var mistake error
	err = b.reading.Run(x.Ctx, b.Client(x.R), func() {
		process.Aside(func() { list, mistake = lists.ReadSites(texts, uses) })
	})
	if mistake != nil {
		templates.RefuseList(&x.Form, mistake)
	}
	return list, err
}

func (b bulkLists) isRationed(x *web.Exchange, names int) bool {
	return b.names.Take(b.Client(x.R), names) > 0
}

func (b bulkLists) checkAgain(x *web.Exchange) error {
	link := web.LinkOf(x.R)
	progress, err := b.Store.BulkLists.Progress(x.Ctx, link)
	if err != nil {
		return err
	}
	if progress.IsDone {
		x.Save(b.checks, 1, func() error {
			return b.Store.BulkLists.CheckAgain(x.Ctx, link, b.isRationed(x, len(progress.Outcomes)))
		})
	}
	if x.Form.OK() {
		return accepted(x, link)
	}
	report, err := b.report(x)
	if err != nil {
		return err
	}
	return x.Reject(templates.BulkStatus(x.View(), x.Form, report))
}

func accepted(x *web.Exchange, link secret.Token) error {
	view, path := x.View(), templates.BulkPath+"/"+string(link)
	return x.SendOn(path, http.StatusAccepted, map[string]string{"status_url": view.URL + view.Prefix + path})
}
