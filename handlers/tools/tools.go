// Package tools serves the public tools: the robots.txt tester, the checks of an opt-out record,
// of a visitor's address and of a receipt, and the form that suggests a site.
package tools

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/templates"
)

type server struct {
	*web.Front
	// computing is for work that keeps a core busy. It leaves at least half of them to the form.
	computing *web.Lane
	// checkedDomains counts the checks of opt-out records.
	checkedDomains *web.Limiter[site.Site]
}

// Routes adds the tools to the public pages.
func Routes(front *web.Front, r chi.Router) {
	s := &server{
		Front:          front,
		computing:      web.NewLane(process.HalfTheCores(), 1),
		checkedDomains: web.NewLimiter[site.Site](recordChecksPerDomain, recordChecksWindow, front.Store.Now),
	}
	r.Get("/receipt-keys", s.Handle(s.receiptKeys))
	r.With(s.SameOrigin, s.InLane(web.NewLane(recordChecksAtOnce, recordChecksPerClient))).Get(templates.RecordPath, s.Handle(s.record))

	forms := r.With(s.SameOrigin, web.KeepForBack)
	large := forms.With(s.LargeInLane)
	s.lookUpRoutes(large, "/robots-test", s.ifThereIsATester(s.HandleUpTo(maxTesterBytes, s.testRobots)))
	s.lookUpRoutes(large, "/verify", s.HandleUpTo(maxVerifyBytes, s.verify))
	forms.Get("/receipt/check", s.Handle(s.receiptForm))
	large.Post("/receipt/check", s.HandleUpTo(maxReceiptBytes, s.checkReceipt))
	if s.Config.Server.Submissions {
		forms.Get("/submit", s.Handle(s.submitForm))
		forms.With(s.OnlyOnce(web.MaxFormBytes)).Post("/submit", s.Handle(s.submit))
		r.Get("/submit/status", s.Handle(s.submission)) // it reports the present state, so Back must ask again
	}
}

// lookUpRoutes gives a tool a lane of its own, since its question or answer can be large.
func (s *server) lookUpRoutes(r chi.Router, path string, tool http.HandlerFunc) {
	const atOnce, perClient = 16, 4
	r = r.With(s.InLane(web.NewLane(atOnce, perClient)))
	r.Get(path, tool)
	r.Post(path, tool)
}

// ifThereIsATester decides for each request, since an inspecting proxy may start at any time.
func (s *server) ifThereIsATester(tester http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.Policy().HasTester() {
			s.NotFound(w, r)
			return
		}
		tester(w, r)
	}
}
