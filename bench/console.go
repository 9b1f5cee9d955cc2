package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const storedCases = 100_000

// deskRows makes a case every five minutes up to now, none of them erased yet. One in twenty
// is undecided, and one in twenty is about big.example. Each has two addresses and two messages.
const deskRows = `
CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :cases)
	SELECT i, :now - (:cases - i) * 300000 AS at, i % 20 = 0 AS open,
		CASE WHEN i % 20 = 1 THEN 'big.example' ELSE 'site' || i || '.example' END AS site FROM n;
INSERT INTO cases (id, link, kind, reason, urgent, state, opened_at, due_at, entered_by, proof, seed, closed_at, decided_at, announced, assignee)
	SELECT i, 'link' || i, iif(i % 7 = 0, 'traffic', 'takedown'), iif(i % 3 = 0, 'privacy', 'copyright'), i % 9 = 0,
		CASE WHEN open THEN 'open' WHEN i % 4 = 1 THEN 'approved' ELSE 'rejected' END, at, at + 259200000, '', '', '',
		iif(open, NULL, at + i * 7919 % 300000), iif(open, NULL, at + i * 7919 % 300000), 2, iif(i % 60 = 0, 'bench', '') FROM n;
INSERT INTO case_targets (case_id, position, scope, site, path, asked)
	SELECT i, value, 'url', site, '/people/' || i || '/' || value, '/people/' || i || '/' || value FROM n, json_each('[0, 1]');
INSERT INTO case_sites (site, case_id, subdomains) SELECT site, i, FALSE FROM n;
INSERT INTO messages (case_id, at, author, body)
	SELECT i, at, value, replace(hex(zeroblob(5)), '00', 'This page names me and I would like it to go. ') || 'Person' || i FROM n, json_each('["", "bench"]');
INSERT INTO audit (id, at, actor, action, subject, reason) SELECT 1000 + i, at, 'reviewer' || (i % 5), 'reject', 'case ' || i, 'privacy' FROM n;
INSERT INTO audit_topics (id, site, case_id) SELECT 1000 + i, '', i FROM n;
WITH RECURSIVE m(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM m WHERE i < 1000000)
	INSERT INTO fetches (site, at, url, status, bytes, took, outcome) SELECT 'h' || (i % 2) || '.test', :now - i, 'http://h0.test/' || i, 200, 1, 1, 'kept' FROM m`

const consolePaths = `/ /cases /cases?after=4000 /cases?state=all /cases?state=rejected&kind=traffic /cases?state=lifted /cases?state=overdue
	/cases?state=all&kind=security /cases?state=all&site=big.example /cases?state=all&assignee=nobody-known
	/cases?q=Person777 /cases?q=names+me /cases?q=nothing /cases?q=M%C3%BCller /cases?q=big.example /cases?q=example
	/cases?q=nothing&before=50000 /cases/20 /cases/21 /cases/100001
	/exclusions /exclusions?q=f /exclusions?q=abc.ex /exclusions?q=example /exclusions?q=nothing /exclusions?after=ffff.example++site+import
	/exclusions/burst /exclusions/import /sites /sites?sort=queued /sites?sort=failing /status /seeds /why?url=h0.test/1
	/sites/h0.test /sites/h0.test?q=test /sites/big.example /sites/big.example/history
	/pages/1 /pages?q=test /report?from=2000-01-01 /audit /audit?site=big.example /audit?actor=reviewer1&action=approve
	/audit?to=2000-01-01 /audit?from=2000-01-01 /audit?case=5 /people /tokens`

func (b *bench) console() {
	d := b.deployMillion("CRAWL_SEARCH=true", "CASES_ERASE_AFTER=17520h")
	defer d.remove()
	d.run(append([]string{"crawl", "--once"}, b.origin.homes(20)...)...)
	d.exec(strings.NewReplacer(":cases", fmt.Sprint(storedCases), ":now", fmt.Sprint(time.Now().UnixMilli())).Replace(deskRows))
	if *postgres != "" {
		defer d.copyToPostgres().timeConsole("The same on PostgreSQL")
	}
	d.timeConsole("Console with a million exclusions, a million fetches and 100,000 cases")
}

// copyToPostgres uses a schema of its own, so that the database is still empty for the fleet.
func (d *deployment) copyToPostgres() *deployment {
	db := must(sql.Open("pgx", *postgres))
	defer db.Close()
	must(db.Exec(`CREATE SCHEMA console`))
	address := must(url.Parse(*postgres))
	query := address.Query()
	query.Set("search_path", "console")
	address.RawQuery = query.Encode()
	d.run("copy", address.String())
	must(db.Exec(`VACUUM ANALYZE`)) // as autovacuum would within minutes
	return &deployment{bench: d.bench, folder: d.folder, settings: append(d.settings, "STORE_URL="+address.String())}
}

func (d *deployment) timeConsole(work string) {
	s := d.serve()
	defer s.stop()
	fetch(http.MethodPost, s.url+"/takedown", "reason=other&urls=h0.test/1/+h1.test", nil)
	session, paths := d.signIn(), strings.Fields(consolePaths)
	slowest, which := 0.0, ""
	for _, path := range paths {
		took := medians(func() float64 {
			started := time.Now()
			fetch(http.MethodGet, s.url+"/staff"+path, "", session)
			return time.Since(started).Seconds() * 1000
		})[0]
		fmt.Fprintf(os.Stderr, "%4.0f ms  %s\n", took, path)
		if took > slowest {
			slowest, which = took, path
		}
	}
	report(work, "under 200 ms", slowest < 200, "slowest of %d pages %.0f ms (`/staff%s`)", len(paths), slowest, which)
}
