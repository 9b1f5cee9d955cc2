// Command bench measures Doorstep beside its peers, on loopback only. Run it from
// this folder on Linux, with wrk, nginx, squid, duckdb and Scrapy installed.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
)

var (
	only     = flag.String("run", "", "run only the scenarios that match this regular expression")
	rounds   = flag.Int("rounds", 3, "how often the compared measurements are repeated; the median counts")
	tenfold  = flag.Bool("tenfold", false, "also filter ten times the data, which needs 25 GB of disk")
	scale    = flag.Float64("scale", 1, "the share of their sites that the scenarios polite, flood, survey, bulk and filter-reserved take, such as 0.1")
	postgres = flag.String("postgres", "", "an empty database on this machine, for the scenarios console and fleet")
)

var scenarios = []struct {
	name string
	run  func(*bench)
}{
	{"crawl", (*bench).crawl}, {"frontier", (*bench).frontier}, {"page", (*bench).page}, {"page-tls", (*bench).pageOverTLS}, {"opt-outs", (*bench).optOuts},
	{"polite", (*bench).polite}, {"flood", (*bench).flood}, {"survey", (*bench).survey}, {"bulk", (*bench).bulk},
	{"takedown", (*bench).takedown}, {"busy", (*bench).busy}, {"sitemaps", (*bench).sitemaps},
	{"check", (*bench).check}, {"colly", (*bench).colly}, {"console", (*bench).console}, {"idle", (*bench).idle}, {"fleet", (*bench).fleet},
	{"scrapy", (*bench).scrapy}, {"proxy", (*bench).proxy}, {"waiting", (*bench).waiting}, {"bodies", (*bench).bodies},
	{"filter-warc", (*bench).filterWARC}, {"filter-jsonl", (*bench).filterJSONLines}, {"filter-parquet", (*bench).filterParquet},
	{"filter-reserved", (*bench).filterReserved},
}

// bench is what the scenarios share.
type bench struct {
	dir    string
	origin *origin
	// These stores are made on first use: one with a million exclusions, and one full of pages.
	million, gigabyte string
}

func main() {
	flag.Parse()
	b := &bench{dir: must(os.MkdirTemp("", "doorstep-bench")), origin: startOrigin()}
	defer os.RemoveAll(b.dir)
	for _, source := range [][2]string{{"..", "./cmd/doorstep"}, {".", "./colly-crawl"}} {
		build := exec.Command("go", "build", "-o", b.dir, source[1])
		build.Dir, build.Stderr, build.Env = source[0], os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
		check(build.Run())
	}
	fmt.Printf("%d cores, %s\n\n| Work | Measured | Target | Met |\n|---|---|---|---|\n", runtime.NumCPU(), runtime.Version())
	for _, scenario := range scenarios {
		if regexp.MustCompile(*only).MatchString(scenario.name) {
			scenario.run(b)
		}
	}
}

func scaled(sites int) int { return max(1, int(*scale*float64(sites))) }

func report(work, target string, met bool, format string, values ...any) {
	verdict := map[bool]string{true: "yes", false: "**no**"}[met]
	if target == "" {
		verdict = ""
	}
	fmt.Printf("| %s | %s | %s | %s |\n", work, fmt.Sprintf(format, values...), target, verdict)
}

// medians runs the measurements in turns, so that a slow minute hits them alike.
func medians(measurements ...func() float64) []float64 {
	samples := make([][]float64, len(measurements))
	for range *rounds {
		for i, measure := range measurements {
			samples[i] = append(samples[i], measure())
		}
	}
	middles := make([]float64, len(samples))
	for i := range samples {
		slices.Sort(samples[i])
		middles[i] = samples[i][len(samples[i])/2]
	}
	return middles
}

// A failed benchmark has nothing to report, so errors end it, by way of the deferred clean-ups.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
