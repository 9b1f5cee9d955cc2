package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// Where SQL must repeat a rule, or pick the candidates for one, these tests hold the two together.

const sampleRows = 120

// nearNow returns a time for SQL that is a millisecond before now, now, a millisecond after, or NULL.
func (r *rig) nearNow(random *rand.Rand) string {
	if random.IntN(4) == 0 {
		return "NULL"
	}
	return fmt.Sprint(r.Now().UnixMilli() + random.Int64N(3) - 1)
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// stoppedRig has a clock that stands still, so that a time can be exactly now.
func stoppedRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	address := testbed.MigratedStoreURL(t)
	return &rig{T: t, address: address, Store: testbed.OpenStore(t, address, fixtureTime)}
}

func TestListsOfCasesAgreeWithEachCase(t *testing.T) {
	r, random, ctx := stoppedRig(t), rand.New(rand.NewPCG(1, 1)), t.Context()
	var rows []string
	for link := range sampleRows {
		state, closedAt := oneOf(random, cases.States...), "NULL"
		if state.Closed() {
			closedAt = "1"
		}
		rows = append(rows, fmt.Sprintf("('%d', 'takedown', '', FALSE, '%s', 1, coalesce(%s, 1), '', '', '', %s, %v, %v, %s)",
			link, state, r.nearNow(random), closedAt, random.IntN(3) == 0, random.IntN(3) > 0, r.nearNow(random)))
	}
	testbed.Exec(t, r.address, `INSERT INTO cases (link, kind, reason, urgent, state, opened_at, due_at, entered_by, proof, seed,
		closed_at, hold, deleting, delete_at) VALUES `+strings.Join(rows, ", "))
	all, err := r.Cases.After(ctx, cases.States, 0, sampleRows)
	testbed.Must(t, err)
	var overdue, deleting, listed []int64
	for _, k := range all {
		if k.Overdue(r.Now()) {
			overdue = append(overdue, k.ID)
		}
		if k.IsDeleting(r.Now()) {
			deleting = append(deleting, k.ID)
		}
	}
	testbed.Equal(t, "the sample has both", len(overdue) > 0 && len(deleting) > 0, true)

	queue, err := r.Cases.Queue(ctx, casebook.Filter{Overdue: true}, 0, sampleRows)
	testbed.Must(t, err)
	for _, k := range queue {
		listed = append(listed, k.ID)
	}
	slices.Sort(listed)
	testbed.Equal(t, "listed as overdue", listed, overdue)
	counts, err := r.Cases.Count(ctx)
	testbed.Must(t, err)
	testbed.Equal(t, "counted as overdue", counts.Overdue, len(overdue))
	testbed.Must(t, errors.Join(r.Cases.AnnounceDue(ctx), r.Cases.AnnounceDue(ctx)))
	testbed.Equal(t, "announced as overdue", testbed.Count(t, r.address, `SELECT count(*) FROM announcements WHERE event = 'case.overdue'`), len(overdue))

	still, err := r.Cases.StillDeleting(ctx, r.Now(), sampleRows)
	testbed.Must(t, err)
	testbed.Equal(t, "still deleting", still, deleting)
	testbed.Must(t, r.DeleteTakedowns(ctx))
	testbed.Equal(t, "carried out", testbed.Count(t, r.address, `SELECT count(*) FROM cases WHERE pages_erasure IS NOT NULL`), len(deleting))
}

func TestExactlyThePagesThatExpiryHidesAreDeleted(t *testing.T) {
	r, random := stoppedRig(t), rand.New(rand.NewPCG(2, 2))
	var rows []string
	for id := range sampleRows {
		rows = append(rows, fmt.Sprintf("(%d, 'a.test', 'https://a.test/%[1]d', 1, '', '', '', '', FALSE, FALSE, 0, 1, %s)", id+1, r.nearNow(random)))
	}
	testbed.Exec(t, r.address, `INSERT INTO texts (id, digest, title, body) VALUES (1, 'digest', '', 'words');
		INSERT INTO pages (id, site, url, text_id, title, description, language, usage, no_archive, no_snippet, max_snippet, fetched_at, expires_at)
		VALUES `+strings.Join(rows, ", "))
	before, err := r.Pages.OfSite(t.Context(), "a.test", 0, sampleRows)
	testbed.Must(t, err)
	shown := slices.DeleteFunc(before, func(page corpus.StoredPage) bool { return page.Hidden })
	testbed.Equal(t, "the sample has both", len(shown) > 0 && len(shown) < sampleRows, true)
	testbed.Must(t, r.DeleteDuePages(t.Context()))
	after, err := r.Pages.OfSite(t.Context(), "a.test", 0, sampleRows)
	testbed.Must(t, err)
	testbed.Equal(t, "pages left", after, shown)
}

func TestEveryReportAgreesOnWhichSitesAreFailing(t *testing.T) {
	r, random, ctx := stoppedRig(t), rand.New(rand.NewPCG(3, 3)), t.Context()
	var names []site.Site
	var statements []string
	for i := range sampleRows {
		name := site.Site(fmt.Sprintf("s%03d.test", i))
		names = append(names, name)
		statements = append(statements, fmt.Sprintf(`INSERT INTO sites (site, reversed, seeded, trouble, ready_at) VALUES ('%s', '%s', %v, '%s', %s);
			INSERT INTO urls (site, url, due_at, seeded, listing, priority, depth, max_depth, hops) VALUES ('%[1]s', 'https://%[1]s/', %[6]s, FALSE, FALSE, 0, 0, 5, 0)`,
			name, name.Reversed(), random.IntN(4) > 0, oneOf(random, "", "server", "forbidden"), r.nearNow(random), r.nearNow(random)))
		if random.IntN(4) == 0 {
			statements = append(statements, fmt.Sprintf(`INSERT INTO errands (purpose, subject, site, url, hops) VALUES ('robots', '%s', '%[1]s', 'https://%[1]s/robots.txt', 0)`, name))
		}
	}
	testbed.Exec(t, r.address, strings.Join(statements, ";"))
	_, err := testbed.OptOut(ctx, r.Store, names[:sampleRows/5])
	testbed.Must(t, errors.Join(err, r.ReviewQueue(ctx)))

	lines, err := r.Reports.Sites(ctx, reports.SiteFilter{Limit: sampleRows})
	testbed.Must(t, err)
	failing := 0
	for _, line := range lines {
		report, err := r.Reports.Site(ctx, line.Site)
		testbed.Must(t, err)
		testbed.Equal(t, string(line.Site)+" is listed as failing", line.Trouble.Cause != "", report.Failing)
		if report.Failing {
			failing++
		}
	}
	testbed.Equal(t, "the sample has some", failing > 0, true)
	group, err := r.Reports.Sites(ctx, reports.SiteFilter{Group: reports.FailingSites, Limit: sampleRows})
	testbed.Must(t, err)
	status, err := r.Reports.Status(ctx)
	testbed.Must(t, err)
	count, err := r.Reports.CountFailing(ctx)
	testbed.Must(t, err)
	testbed.Equal(t, "the group, the status and the count", []int{len(group), status.Failing, count}, []int{failing, failing, failing})
}
