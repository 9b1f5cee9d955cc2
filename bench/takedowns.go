package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// So many hosts' pages make a store of a gigabyte.
const storedHosts = 750

// deployGigabyte starts from a copy of a large store that is all indexed.
func (b *bench) deployGigabyte() *deployment {
	if b.gigabyte == "" {
		d := b.deploy("CRAWL_SEARCH=true")
		d.run(append([]string{"crawl", "--once"}, b.origin.homes(storedHosts)...)...)
		b.gigabyte = d.storePath()
	}
	d := b.deploy("CRAWL_SEARCH=true")
	copyFile(b.gigabyte, d.storePath())
	copyFile(b.gigabyte+"-search", d.storePath()+"-search")
	return d
}

// copyFile syncs, so that writing the copy out is no part of what is measured next.
func copyFile(from, to string) {
	source, target := must(os.Open(from)), must(os.Create(to))
	defer source.Close()
	must(io.Copy(target, source))
	check(target.Sync())
	check(target.Close())
}

func megabytes(path string) int64 { return must(os.Stat(path)).Size() / 1_000_000 }

func (d *deployment) signIn() http.Header {
	link := d.run("staff", "add", "bench", "--role", "admin")
	header, _ := fetch(http.MethodPost, link, "password=correct+horse+battery", nil)
	return http.Header{"Cookie": {strings.Split(header.Get("Set-Cookie"), ";")[0]}}
}

// takeDown approves a store's first case, and returns the time until it reports its pages deleted.
func (s server) takeDown(session http.Header, pages int) time.Duration {
	var sites []string
	for host := range pages / pagesPerHost {
		sites = append(sites, fmt.Sprintf("h%d.test", host))
	}
	request := url.Values{"reason": {"other"}, "urls": {strings.Join(sites, "\n")}}
	header, _ := fetch(http.MethodPost, s.url+"/takedown", request.Encode(), nil)
	started := time.Now()
	fetch(http.MethodPost, s.url+"/staff/cases/1", "action=approve&revision=0", session)
	for {
		_, body := fetch(http.MethodGet, s.url+header.Get("Location"), "", http.Header{"Accept": {"application/json"}})
		var answer struct {
			Deleted int `json:"pages_deleted"`
		}
		check(json.Unmarshal(body, &answer))
		if answer.Deleted == pages {
			return time.Since(started)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (b *bench) takedown() {
	d := b.deployGigabyte()
	defer d.remove()
	s := d.serve("--no-crawl")
	defer s.stop()
	took := s.takeDown(d.signIn(), 1000)
	work := fmt.Sprintf("Take down 1,000 indexed pages in a store of %d MB and an index of %d MB, until every file is clean",
		megabytes(b.gigabyte), megabytes(b.gigabyte+"-search"))
	report(work, "30 s", took <= 30*time.Second, "%.0f s", took.Seconds())
}

func (b *bench) busy() {
	b.optOutsWhileBusy("100 opt-outs a second on that store, during a full crawl, indexing, a 10,000-page takedown and 16 searches", false)
	b.optOutsWhileBusy("The same, with the opt-outs sent to a second process", true)
}

func (b *bench) optOutsWhileBusy(work string, toSecondProcess bool) {
	d := b.deployGigabyte()
	defer d.remove()
	bearer := http.Header{"Authorization": {"Bearer " + d.run("token", "create", "bench")}}
	d.importLines("seed", 5000, func(n int) string { return b.origin.url(storedHosts+n, "0") })
	s := d.serve()
	defer s.stop()
	session, form := d.signIn(), s
	if toSecondProcess {
		d.settings = append(d.settings, "SERVER_LISTEN="+freeAddress())
		form = d.serve("--no-crawl")
		defer form.stop()
	}
	finished := make(chan struct{})
	var running sync.WaitGroup
	var searches atomic.Int64
	for client := range 16 {
		running.Go(func() { searches.Add(s.searchUntil(b.origin.words[client*10:], bearer, finished)) })
	}
	var result *load
	running.Go(func() { result = form.optOutsEvery(10*time.Millisecond, finished) })
	b.origin.take()
	took := s.takeDown(session, 10_000)
	pages, _ := b.origin.take()
	close(finished)
	running.Wait()
	p99, slowest := result.percentile(99), result.percentile(100)
	report(work, "p99 20 ms, slowest 250 ms, no error", p99 <= 20 && slowest <= 250 && result.errors == 0,
		"median %.0f ms, p99 %.0f ms, slowest %.0f ms, %d errors; over the takedown's %.0f s, beside %.0f pages/s and %.0f searches/s",
		result.percentile(50), p99, slowest, result.errors, took.Seconds(), float64(pages)/took.Seconds(), float64(searches.Load())/took.Seconds())
}

// searchUntil asks for one word after another, from the common ones to the rare.
func (s server) searchUntil(words []string, bearer http.Header, finished <-chan struct{}) (searches int64) {
	for ; ; searches++ {
		select {
		case <-finished:
			return searches
		default:
			fetch(http.MethodGet, s.url+"/api/v1/search?q="+words[searches%1000], "", bearer)
		}
	}
}
