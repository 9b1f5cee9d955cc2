package webhook

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/proof"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

func TestAnnouncesOnceWithRetriesAndWithoutText(t *testing.T) {
	calls, status := make(chan string, 10), make(chan int, 10)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		calls <- string(body)
		w.WriteHeader(<-status)
	}))
	defer endpoint.Close()
	clock := &testbed.Clock{}
	st := testbed.OpenStore(t, testbed.StoreURL(t), clock.Now)
	sender := New(st, endpoint.URL+"/secret-path", "https://bot.example/staff", 3, net.DefaultResolver)
	step := func(wait time.Duration, answer int, want string) {
		t.Helper()
		if clock.Advance(wait); want != "" {
			status <- answer
		}
		err := sender.Send(t.Context())
		testbed.Equal(t, "failed", err != nil, answer >= 300)
		testbed.Lacks(t, fmt.Sprint(err), "secret-path")
		got := ""
		for len(calls) > 0 {
			var sent payload
			body := <-calls
			testbed.Must(t, json.Unmarshal([]byte(body), &sent))
			testbed.Lacks(t, body, "private", "a.test")
			got += fmt.Sprint(sent.Event, " ", sent.Case+sent.OptOuts)
		}
		testbed.Equal(t, "announced", got, want)
	}
	_, _, err := st.OpenCase(t.Context(), store.Request{Kind: store.Takedown, Details: "private", Targets: []site.Rule{site.Site("a.test").Rule()}}, time.Hour)
	testbed.Must(t, err)
	step(0, 500, "case.opened 1")
	step(0, 0, "")
	step(time.Minute, 200, "case.opened 1")
	step(time.Minute, 0, "")
	step(time.Hour, 200, "case.overdue 1")
	_, err = st.OptOut(t.Context(), []site.Site{"a.test", "b.test", "c.test"})
	testbed.Must(t, err)
	step(0, 200, "opt_outs.burst 3")
	step(time.Minute, 0, "")
	step(48*time.Hour, 0, "")

	link, err := st.StartProof(t.Context(), "owned.a.test")
	testbed.Must(t, err)
	claim, _ := st.ProofByLink(t.Context(), link)
	testbed.Must(t, st.RecordCheck(t.Context(), claim, proof.DNS, proof.Found, store.ByOwner))
	for range 2 {
		_, err = st.OptOut(t.Context(), []site.Site{"owned.a.test"})
		testbed.Must(t, err)
	}
	step(0, 200, "opt_out.owned_site 0")
}
