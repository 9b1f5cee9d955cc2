package main

import (
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
)

const hosts = 200

// crawlResult keeps the worst memory and the total of duplicates over its rounds.
type crawlResult struct {
	peakMiB    float64
	duplicates int
}

func (r *crawlResult) measure(o *origin, command *exec.Cmd) (pagesPerSecond float64) {
	o.take()
	started := time.Now()
	r.peakMiB = max(r.peakMiB, start(command).finish())
	pages, duplicates := o.take()
	if pages != hosts*pagesPerHost {
		panic(fmt.Sprintf("%s fetched %d pages", command.Path, pages))
	}
	r.duplicates += duplicates
	return float64(pages) / time.Since(started).Seconds()
}

func (b *bench) crawl() {
	homes := b.origin.homes(hosts)
	var colly, plain, searching, excluding crawlResult
	ours := func(result *crawlResult, deploy func(...string) *deployment, settings ...string) func() float64 {
		return func() float64 {
			d := deploy(settings...)
			defer d.remove()
			return result.measure(b.origin, d.command(append([]string{"crawl", "--once"}, homes...)...))
		}
	}
	rates := medians(func() float64 {
		return colly.measure(b.origin, exec.Command(filepath.Join(b.dir, "colly-crawl"), append([]string{"-dns", b.origin.dns.Addr()}, homes...)...))
	}, ours(&searching, b.deploy, "CRAWL_SEARCH=true"), ours(&plain, b.deploy), ours(&excluding, b.deployMillion))
	report("Colly: 200 hosts, 100 pages each, storing nothing", "", true, "%.0f pages/s, %.0f MiB, %d duplicates a run", rates[0], colly.peakMiB, colly.duplicates / *rounds)
	report("Doorstep: the same, text stored", "2× Colly, no duplicate, under 150 MiB", rates[2] >= 2*rates[0] && plain.duplicates == 0 && plain.peakMiB < 150,
		"%.0f pages/s (%.2f×), %.0f MiB, %d duplicates", rates[2], rates[2]/rates[0], plain.peakMiB, plain.duplicates)
	report("The same, until all is searchable", "0.9× Colly", rates[1] >= 0.9*rates[0], "%.0f pages/s (%.2f×), %.0f MiB", rates[1], rates[1]/rates[0], searching.peakMiB)
	report("The same, with a million exclusions", "within 10% of none", rates[3] >= 0.9*rates[2], "%.0f pages/s (%+.0f%%)", rates[3], 100*(rates[3]/rates[2]-1))
}

// crawlFor measures a running crawl after it has warmed up.
func (d *deployment) crawlFor(length time.Duration) (pagesPerSecond, peakMiB float64) {
	// Stopping cleanly leaves no lease for the next round to wait for.
	crawler := start(d.command("crawl"))
	defer crawler.stop()
	time.Sleep(time.Second)
	d.origin.take()
	time.Sleep(length)
	pages, _ := d.origin.take()
	return float64(pages) / length.Seconds(), crawler.peakMiB()
}

func (b *bench) frontier() {
	for _, shape := range []struct {
		name    string
		perSite int
	}{{"over sites of 10 URLs", 10}, {"on one site", million}} {
		var peaks [2]float64
		var measurements []func() float64
		for i, size := range []int{million / 10, million} {
			d := b.deploy("CRAWL_MAX_DEPTH=0")
			defer d.remove()
			d.importLines("seed", size, func(n int) string { return b.origin.url(n/shape.perSite, fmt.Sprint(n)) })
			measurements = append(measurements, func() float64 {
				rate, peak := d.crawlFor(3 * time.Second)
				peaks[i] = max(peaks[i], peak)
				return rate
			})
		}
		rates := medians(measurements...)
		report("100,000 → 1,000,000 queued, "+shape.name, "within 20%, memory within 1.5×", rates[1] >= 0.8*rates[0] && peaks[1] <= 1.5*peaks[0],
			"%.0f → %.0f pages/s, %.0f → %.0f MiB", rates[0], rates[1], peaks[0], peaks[1])
	}
}

func (b *bench) idle() {
	d := b.deploy("CRAWL_SEARCH=true")
	defer d.remove()
	d.importLines("seed", million, func(n int) string { return b.origin.url(n/10, fmt.Sprint(n)) })
	d.exec(fmt.Sprintf(`UPDATE sites SET ready_at = %d, not_before = %[1]d, backoff_until = %[1]d, waiting = 'backoff'`, time.Now().Add(time.Hour).UnixMilli()))
	s := d.serve()
	defer s.stop()
	const length = 20 * time.Second
	time.Sleep(2 * time.Second)
	before := s.cpuTime()
	time.Sleep(length)
	share := 100 * (s.cpuTime() - before).Seconds() / length.Seconds()
	report("Idle, with a million URLs waiting", "under 1% of a core", share < 1, "%.2f%%", share)
}

// fleet measures what one worker costs PostgreSQL when every request takes a lease of its own.
func (b *bench) fleet() {
	if *postgres == "" {
		return
	}
	d := b.deploy("STORE_URL="+*postgres, "CRAWL_MIN_DELAY=100ms", "CRAWL_DAILY_CAP=200", "CRAWL_SEARCH=true")
	d.run(append([]string{"seed", "add"}, b.origin.homes(hosts)...)...)
	db := must(sql.Open("pgx", *postgres))
	defer db.Close()
	read := func() (counts [4]float64) {
		time.Sleep(2 * time.Second) // statistics lag
		check(db.QueryRow(`SELECT xact_commit, tup_inserted + tup_updated + tup_deleted, pg_current_wal_lsn() - '0/0', pg_database_size(datname)
			FROM pg_stat_database WHERE datname = current_database()`).Scan(&counts[0], &counts[1], &counts[2], &counts[3]))
		return counts
	}
	before := read()
	b.origin.take()
	const length = 20 * time.Second
	worker := start(d.command("crawl"))
	time.Sleep(length)
	// Indexing lags behind, and is part of what a page costs.
	d.run("pause")
	for waiting := true; waiting; {
		time.Sleep(time.Second)
		check(db.QueryRow(`SELECT EXISTS (SELECT 1 FROM unindexed)`).Scan(&waiting))
	}
	worker.stop()
	pages, _ := b.origin.take()
	after := read()
	each := func(i int) float64 { return (after[i] - before[i]) / float64(pages) }
	report("One worker on PostgreSQL, sharing the cores, with search", "", true, "%.0f pages/s; per page %.0f transactions, %.0f rows written, %.0f KB of WAL, %.0f KB stored",
		float64(pages)/length.Seconds(), each(0), each(1), each(2)/1000, each(3)/1000)
}
