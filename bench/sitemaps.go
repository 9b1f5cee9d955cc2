package main

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// The sitemap protocol's limits, which are the crawler's defaults.
const (
	sitemapBytes   = 50<<20 - 1000
	sitemapEntries = 50_000
	sitemapsAtOnce = 64
)

func compressed(write func(io.Writer)) []byte {
	var file bytes.Buffer
	compressor := gzip.NewWriter(&file)
	write(compressor)
	check(compressor.Close())
	return file.Bytes()
}

// validSitemap fills each entry up with an image's caption, and has addresses on whichever host serves it.
func validSitemap(file io.Writer) {
	fmt.Fprint(file, `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
	caption := strings.Repeat("a caption ", (sitemapBytes/sitemapEntries-100)/10)
	for i := range sitemapEntries {
		fmt.Fprintf(file, "<url><loc>/article/%d</loc><image:image><image:caption>%s</image:caption></image:image></url>\n", i, caption)
	}
	fmt.Fprint(file, `</urlset>`)
}

func sitemapOfAttributes(file io.Writer) {
	fmt.Fprint(file, "<urlset", strings.Repeat(" a", sitemapBytes/2), ">")
}

func (b *bench) sitemaps() {
	valid, validTook := b.readSitemaps(compressed(validSitemap))
	hostile, hostileTook := b.readSitemaps(compressed(sitemapOfAttributes))
	report("64 sitemaps of 50 MiB at once: valid, with 50,000 addresses each; or one endless tag", "512 MiB", max(valid, hostile) <= 512,
		"%.0f MiB, in %.0f s; %.0f MiB, in %.0f s", valid, validTook.Seconds(), hostile, hostileTook.Seconds())
}

// readSitemaps crawls until each site's copy of a file has been read.
func (b *bench) readSitemaps(file []byte) (peakMiB float64, took time.Duration) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // it ends with the listener
		if r.URL.Path != "/sitemap.xml.gz" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/gzip")
		_, _ = w.Write(file)
	}))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	d := b.deploy(fmt.Sprint("CRAWL_WORKERS=", sitemapsAtOnce), "CRAWL_DAILY_CAP=5")
	defer d.remove()
	d.importLines("seed", sitemapsAtOnce, func(n int) string { return fmt.Sprintf("http://h%d.test:%s/sitemap.xml.gz", n, port) })
	db := must(sql.Open("sqlite", d.storePath()+"?_pragma=busy_timeout(5000)"))
	defer db.Close()
	crawler, started := start(d.command("crawl")), time.Now()
	defer crawler.stop()
	for read := 0; read < sitemapsAtOnce; {
		time.Sleep(500 * time.Millisecond)
		check(db.QueryRow(`SELECT count(*) FROM fetches WHERE outcome = 'listing'`).Scan(&read))
	}
	return crawler.peakMiB(), time.Since(started)
}
