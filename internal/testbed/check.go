package testbed

import (
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports a difference.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Contains reports each wanted piece that text lacks.
func Contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, piece := range wanted {
		if !strings.Contains(text, piece) {
			t.Errorf("missing %q in:\n%.3000s", piece, text)
		}
	}
}

// Lacks reports each unwanted piece that text has.
func Lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, piece := range unwanted {
		at := strings.Index(text, piece)
		if at >= 0 {
			t.Errorf("found %q near %q", piece, text[max(0, at-80):min(len(text), at+160)])
		}
	}
}

// Eventually waits for something that another goroutine or process will do.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(60 * time.Second); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Clock runs like the machine's but can be moved.
type Clock struct{ offset atomic.Int64 }

// Now tells the moved time.
func (c *Clock) Now() time.Time { return time.Now().Round(0).Add(time.Duration(c.offset.Load())) }

// Advance moves the clock, backwards for a negative amount.
func (c *Clock) Advance(by time.Duration) { c.offset.Add(int64(by)) }
