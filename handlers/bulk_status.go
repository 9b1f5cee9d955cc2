package handlers

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/checker"
	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/templates"
)

func (b bulkLists) status(x *web.Exchange) error {
	if !web.WantsJSON(x.R) {
		b.awaitShortCheck(x)
	}
	report, err := b.report(x)
	if err != nil {
		return err
	}
	if !web.WantsJSON(x.R) {
		return x.Show(templates.BulkStatus(x.View(), x.Form, report))
	}
	view := x.View()
	web.JSON(x.W, http.StatusOK, bulkAnswerOf(report, view.URL+view.Here))
	return nil
}

// awaitShortCheck spares a person with a few sites from reloading, since the page never does that by itself.
func (b bulkLists) awaitShortCheck(x *web.Exchange) {
	const patience, step = 2 * time.Second, 50 * time.Millisecond
	for {
		progress, err := b.Store.BulkLists.Progress(x.Ctx, web.LinkOf(x.R))
		if err != nil || progress.IsDone || b.Store.Now().Sub(progress.StartedAt).Abs() > patience {
			return
		}
		_ = process.Sleep(x.Ctx, step) // the next reading looks at the context
	}
}

func (b bulkLists) report(x *web.Exchange) (report *bulk.Report, err error) {
	x.W.Header().Set("X-Robots-Tag", "noindex")
	busy := b.working.Run(x.Ctx, b.Client(x.R), func() { report, err = checker.Report(x.Ctx, b.Store, web.LinkOf(x.R)) })
	return report, cmp.Or(busy, err)
}

type bulkAnswer struct {
	Done       bool       `json:"done"`
	Total      int        `json:"total"`
	Sites      []bulkSite `json:"sites"`
	Titles     []int      `json:"title_lines,omitempty"`
	ResultsURL string     `json:"results_url"`
	RecordsURL string     `json:"records_url"`
}

type bulkSite struct {
	Site       string         `json:"site"`
	State      bulk.State     `json:"state"`
	Uses       []usage.Use    `json:"uses,omitempty"`
	Subdomains bool           `json:"subdomains,omitempty"`
	Otherwise  []usage.Use    `json:"refused_otherwise,omitempty"`
	Unchecked  bulk.Unchecked `json:"unchecked,omitempty"`
	Cause      bulk.Cause     `json:"cause,omitempty"`
	Line       int            `json:"line,omitempty"`
}

func bulkAnswerOf(report *bulk.Report, statusURL string) bulkAnswer {
	answer := bulkAnswer{
		Done: report.IsDone, Total: report.Total, Titles: report.Titles, Sites: make([]bulkSite, len(report.Results)),
		ResultsURL: statusURL + templates.BulkResults, RecordsURL: statusURL + templates.BulkRecords,
	}
	for i, result := range report.Results {
		answer.Sites[i] = bulkSite{
			Site: result.Name(), State: result.State(), Uses: result.ByRecord.Limited(), Subdomains: result.CoversSubdomains(),
			Otherwise: result.Otherwise().List(), Unchecked: result.Unchecked(), Cause: result.Cause,
		}
		if result.State() == bulk.Invalid {
			answer.Sites[i].Line = result.Line
		}
	}
	return answer
}

// withReport serves a download, but not while a part of the list would be missing from it.
func (b bulkLists) withReport(serve func(*web.Exchange, *bulk.Report)) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		report, err := b.report(x)
		if err != nil {
			return err
		}
		if !report.IsDone {
			b.Refuse(x.W, x.R, http.StatusConflict, "bulk_not_done")
			return nil
		}
		serve(x, report)
		return nil
	}
}

func records(x *web.Exchange, report *bulk.Report) {
	web.Attach(x.W, "opt-out-records.txt")
	for _, line := range report.ZoneLines() {
		_, _ = io.WriteString(x.W, line+"\n") // the visitor has gone
	}
}

// results signs a few receipts in each turn, and holds no turn while a slow visitor reads.
// A failure cuts the connection, so that the start cannot pass for the whole.
func (b bulkLists) results(x *web.Exchange, report *bulk.Report) {
	const rowsPerTurn = 200
	web.AllowTime(x.W, web.BulkTime)
	web.Attach(x.W, "opt-out-results.csv")
	x.W.Header().Set("Content-Type", "text/csv; charset=utf-8")
	text := bytes.NewBufferString(export.ResultsHeader)
	for rows := range slices.Chunk(report.Results, rowsPerTurn) {
		var err error
		busy := b.working.Run(x.Ctx, b.Client(x.R), func() { err = export.WriteResults(x.Ctx, text, b.Store, b.Policy().Policy, rows) })
		if err := cmp.Or(busy, err); err != nil {
			b.LogFailure(x.R, err)
			panic(http.ErrAbortHandler)
		}
		_, _ = text.WriteTo(x.W) // if the visitor has gone, the context ends the next turn
	}
}
