// Package metrics serves Prometheus metrics. No label names a site or a visitor.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/store"
)

// Metrics is one process's registry.
type Metrics struct {
	registry *prometheus.Registry
	answers  *prometheus.CounterVec
}

// New gathers from the store and the process's crawler at each scrape.
func New(st *store.Store, stats *visit.Stats) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), answers: prometheus.NewCounterVec(
		prometheus.CounterOpts{Name: "doorstep_http_requests_total", Help: "Requests answered, by listener and status."}, []string{"listener", "code"})}
	m.registry.MustRegister(m.answers, collector{st, stats}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return mux
}

// Count counts a listener's answers.
func (m *Metrics) Count(listener string, next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.answers.MustCurryWith(prometheus.Labels{"listener": listener}), next)
}

type collector struct {
	store *store.Store
	stats *visit.Stats
}

// Describe leaves the collector unchecked, since what it has depends on the store answering.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	emit := func(kind prometheus.ValueType, name, help string, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("doorstep_"+name, help, nil, labels), kind, float64(value))
	}
	counts := c.stats.Snapshot()
	emit(prometheus.CounterValue, "fetches_total", "Requests sent by this process's crawler.", int64(counts.Requests), nil)
	emit(prometheus.CounterValue, "fetched_bytes_total", "Bytes of bodies that it read.", counts.Bytes, nil)
	for outcome, count := range counts.Outcomes {
		emit(prometheus.CounterValue, "outcomes_total", "What became of its URLs.", int64(count), prometheus.Labels{"outcome": string(outcome)})
	}

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	control, err1 := c.store.Control(ctx)
	cases, err2 := c.store.CountCases(ctx)
	workers, err3 := c.store.Workers(ctx)
	changes, err4 := c.store.LastChange(ctx)
	up := errors.Join(err1, err2, err3, err4) == nil
	flag := map[bool]int64{true: 1}
	if emit(prometheus.GaugeValue, "store_up", "Whether the store answers.", flag[up], nil); !up {
		return
	}
	emit(prometheus.GaugeValue, "paused", "Whether crawling is paused.", flag[control.Paused], nil)
	emit(prometheus.GaugeValue, "workers", "Crawling processes that are alive.", int64(len(workers)), nil)
	emit(prometheus.CounterValue, "exclusion_changes_total", "Exclusions ever added or lifted.", changes, nil)
	for state, count := range map[string]int{"open": cases.Open, "waiting": cases.Waiting, "overdue": cases.Overdue} {
		emit(prometheus.GaugeValue, "cases", "Undecided cases; overdue ones are open too.", int64(count), prometheus.Labels{"state": state})
	}
	status, err := c.store.Status(ctx)
	if err != nil {
		return // counting a very large queue may take too long, although the store answers
	}
	emit(prometheus.GaugeValue, "queued_urls", "URLs that are due.", int64(status.Queued), nil)
	emit(prometheus.GaugeValue, "stored_pages", "Pages in the store.", int64(status.Pages), nil)
	emit(prometheus.GaugeValue, "failing_sites", "Sites that give errors, or refuse the crawler.", int64(status.Failing), nil)
}
