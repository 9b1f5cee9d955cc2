package main

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// load is how a stream of opt-outs went.
type load struct {
	mu        sync.Mutex
	latencies []time.Duration
	errors    int
}

func (l *load) percentile(rank int) (milliseconds float64) {
	return slices.Sorted(slices.Values(l.latencies))[(len(l.latencies)-1)*rank/100].Seconds() * 1000
}

func (l *load) optOut(s server, name string) {
	started := time.Now()
	_, _, err := send(http.MethodPost, s.url+"/opt-out", "site="+name, nil) //nolint:bodyclose // send has
	took := time.Since(started)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latencies = append(l.latencies, took)
	if err != nil {
		l.errors++
	}
}

// optOutsUntil has each client wait for its answer, and then pause.
func (s server) optOutsUntil(clients int, pause time.Duration, finished <-chan struct{}) *load {
	result := &load{}
	var running sync.WaitGroup
	for number := range clients {
		running.Go(func() {
			for i := 0; ; i++ {
				select {
				case <-finished:
					return
				case <-time.After(pause):
					result.optOut(s, fmt.Sprintf("owner-%d-%d.example", number, i))
				}
			}
		})
	}
	running.Wait()
	return result
}

// optOutsEvery keeps its pace however slow the answers are, so that a stall counts for all whom it would meet.
func (s server) optOutsEvery(interval time.Duration, finished <-chan struct{}) *load {
	result, started := &load{}, time.Now()
	var running sync.WaitGroup
	for i := 0; ; i++ {
		select {
		case <-finished:
			running.Wait()
			return result
		case <-time.After(time.Until(started.Add(time.Duration(i) * interval))):
			running.Go(func() { result.optOut(s, fmt.Sprintf("owner-%d.example", i)) })
		}
	}
}
