package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/demo/loopback"
)

// bulk times a host's list from its sending until its status, which is asked for each second, says that it is done.
func (b *bench) bulk() {
	sites := scaled(10_000)
	dns := must(loopback.StartDNS(distantZone(recordsEverywhere)))
	defer dns.Close()
	d := b.deploy("NETWORK_DNS_SERVER=" + dns.Addr())
	defer d.remove()
	s := d.serve()
	defer s.stop()
	var list strings.Builder
	for site := range sites {
		fmt.Fprintf(&list, "customer-%d.test\n", site)
	}
	finished := make(chan struct{})
	var stopped int
	var took time.Duration
	go func() {
		defer close(finished)
		started := time.Now()
		stopped = s.stopInBulk(list.String())
		took = time.Since(started)
	}()
	others := s.optOutsEvery(20*time.Millisecond, finished)
	report(fmt.Sprintf("A list of %d sites with records, DNS answers after %s", sites, dnsLatency), "all stopped within 60 s; other opt-outs' p99 within 20 ms",
		stopped == sites && took <= time.Minute && others.percentile(99) <= 20 && others.errors == 0,
		"%d stopped in %.0f s; p99 %.0f ms of %d opt-outs, %d errors", stopped, took.Seconds(), others.percentile(99), len(others.latencies), others.errors)
}

func recordsEverywhere(question dnsmessage.Question) ([]dnsmessage.ResourceBody, dnsmessage.RCode) {
	if question.Type != dnsmessage.TypeTXT {
		return nil, dnsmessage.RCodeSuccess
	}
	return []dnsmessage.ResourceBody{&dnsmessage.TXTResource{TXT: []string{"v=doorstep1; refuse=all"}}}, dnsmessage.RCodeSuccess
}

func (s server) stopInBulk(list string) (stopped int) {
	wantJSON := http.Header{"Accept": {"application/json"}}
	var links map[string]string
	_, accepted := fetch(http.MethodPost, s.url+"/opt-out/bulk", "site="+url.QueryEscape(list), wantJSON)
	check(json.Unmarshal(accepted, &links))
	for {
		time.Sleep(time.Second)
		_, answer := fetch(http.MethodGet, s.url+must(url.Parse(links["status_url"])).Path, "", wantJSON)
		if status := string(answer); strings.Contains(status, `"done":true`) {
			return strings.Count(status, `"state":"stopped"`)
		}
	}
}
