package templates

import (
	"errors"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// The form for many sites, and the downloads below a list's private link.
const (
	BulkPath    = "/opt-out/bulk"
	BulkResults = "/results.csv"
	BulkRecords = "/records.txt"
)

// mostResultsShown keeps the page light, however long the list is.
const mostResultsShown = 20

// BulkURL is the form's address, for programs.
func (v View) BulkURL() string { return v.URL + v.Prefix + BulkPath }

func (f Form) pointsToBulk() bool {
	return slices.ContainsFunc(f.Faults, func(fault Fault) bool { return fault.BulkURL != "" })
}

// RefuseList adds the fault for a list that cannot be read at all.
func RefuseList(form *Form, err error) {
	switch cause := lists.CauseOf(err); {
	case cause != "":
		form.RefuseAs(string(cause), "site", rowProblem(bulk.Row{Cause: bulk.Cause(cause)}))
	case errors.Is(err, site.TooMany):
		form.Refuse("site", "problem_too_many", phrase.Count(bulk.MaxRows))
	default:
		form.RefuseAddress("site", "", err)
	}
}

func rowProblem(row bulk.Row) phrase.Phrase {
	switch {
	case row.Cause == bulk.HasPath:
		return phrase.New("bulk_has_path", phrase.Text("Input", row.Text))
	case lists.Cause(row.Cause).IsKnown():
		return phrase.New(phrase.ID("import_" + row.Cause))
	}
	return AddressProblem(row.Text, site.Problem(row.Cause))
}

// resultGroup is one figure and one list of the page.
type resultGroup struct {
	name    string
	results []bulk.Result
}

// groupsOf never counts a site that DNS has not answered for among those without a record.
func groupsOf(report *bulk.Report) []resultGroup {
	in := func(state bulk.State, isUnchecked bool) []bulk.Result {
		return report.Where(func(r bulk.Result) bool {
			return r.State() == state && (state != bulk.NoRecord || isUnchecked == (r.Unchecked() != ""))
		})
	}
	return []resultGroup{
		{"stopped", in(bulk.Stopped, false)},
		{"no_record", in(bulk.NoRecord, false)},
		{"unchecked", in(bulk.NoRecord, true)},
		{"invalid", in(bulk.Invalid, false)},
	}
}

func firstShown[Item any](items []Item) []Item { return items[:min(len(items), mostResultsShown)] }
