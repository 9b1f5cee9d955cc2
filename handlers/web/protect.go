package web

import (
	"fmt"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
)

var protectiveHeaders = http.Header{
	"Content-Security-Policy": {"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
	"X-Content-Type-Options":  {"nosniff"},
	"Referrer-Policy":         {"same-origin"},
}

// Protect wraps a whole listener. It adds the protective headers, serves the
// assets, and accepts paths with or without the public URL's own.
func (f *Front) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		maps.Copy(w.Header(), protectiveHeaders)
		r = withoutPrefix(r, f.Frame.Base)
		if asset := f.assets[r.URL.Path]; asset != nil && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			asset.ServeHTTP(w, r)
			return
		}
		// net/http would log a panic with the visitor's address.
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
				panic(cause)
			} else if cause != nil {
				f.Fail(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// SameOrigin refuses what a browser posts from another site.
func (f *Front) SameOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := *r
		if switchOf(r) != nil {
			sent.Method = http.MethodPost // also where it stands for a GET
		}
		if f.crossOrigin.Check(&sent) != nil {
			f.Refuse(w, r, http.StatusForbidden, "cross_origin")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// AllowAnyOrigin lets the scripts of any site read what some paths answer, without credentials.
// Nothing at those paths may change anything, or depend on who asks.
func AllowAnyOrigin(paths ...string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !slices.Contains(paths, r.URL.Path) {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
			if r.Method != http.MethodOptions {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
			w.Header().Set("Access-Control-Allow-Headers", "*")
			w.Header().Set("Access-Control-Max-Age", "86400")
			w.WriteHeader(http.StatusNoContent)
		})
	}
}

// PrivateLink guards pages whose address is a secret: it is never sent on as a referrer.
func (f *Front) PrivateLink(next http.Handler) http.Handler {
	guarded := f.SameOrigin(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Referrer-Policy", "no-referrer")
		// That policy makes browsers hide their origin too. Only a holder of the link can post here.
		if r.Header.Get("Origin") == "null" {
			r.Header.Del("Origin")
		}
		guarded.ServeHTTP(w, r)
	})
}
