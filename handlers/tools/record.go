package tools

import (
	"context"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/templates"
)

const (
	// A check may wait seconds for DNS, so one client gets few of the places.
	recordChecksAtOnce, recordChecksPerClient = 32, 2
	// A client's own limit does not stop someone with many addresses from flooding one domain's servers.
	recordChecksPerDomain, recordChecksWindow = 60, time.Minute
)

// record writes the opt-out record for an owner's choice, and makes the site's exclusions follow what DNS says now.
func (s *server) record(x *web.Exchange) error {
	view := x.View()
	if !x.Form.Values.Has("site") && !web.WantsJSON(x.R) {
		return x.Show(templates.RecordPage(view, x.Form, nil))
	}
	check := chosenRecord(&x.Form)
	if !x.Form.OK() {
		return x.Reject(templates.RecordPage(view, x.Form, nil))
	}
	if !s.mayCheck(x, check.Site) {
		return x.Reject(templates.RecordPage(view, x.Form, check)) // the record can be published without a check
	}
	if err := s.checkRecord(x.Ctx, check); err != nil {
		return err
	}
	return x.Answer(recordAnswerOf(check), templates.RecordPage(view, x.Form, check))
}

func (s *server) mayCheck(x *web.Exchange, name site.Site) bool {
	if !x.Spend(s.ToolLimit, 1) {
		return false
	}
	if wait := s.checkedDomains.Take(name.Domain(), 1); wait > 0 {
		x.Status = web.RefuseFor(x.W, &x.Form, "record_domain_busy", wait)
	}
	return x.Form.OK()
}

func chosenRecord(form *templates.Form) *templates.RecordCheck {
	// People paste the record's own name here, or write a wildcard for the subdomains.
	typed := strings.TrimPrefix(web.Typed(form, "site"), proof.RecordName(""))
	typed, isWildcard := strings.CutPrefix(typed, "*.")
	form.Values.Set("site", typed)
	if isWildcard {
		form.Values.Set("subdomains", "1")
	}
	name := web.OneSite(form).Site
	switch {
	case !form.OK():
	case len(dnsrecord.Places(name)) == 0:
		form.Refuse("site", "problem_ip_address", phrase.Text("Input", name))
		form.Faults[0].Input = typed
	case !dnsrecord.NameFits(name):
		form.RefuseAddress("site", typed, site.TooLong)
	}
	wanted := dnsrecord.Record{Uses: web.Uses(form), Subdomains: web.IsTicked(form, "subdomains")}
	return &templates.RecordCheck{Site: name, Wanted: wanted}
}

func (s *server) checkRecord(ctx context.Context, check *templates.RecordCheck) (err error) {
	finding := dnsrecord.LookUp(ctx, s.Resolver, check.Site, s.Store.Now())
	if err := s.Store.Exclusions.FollowRecords(ctx, finding); err != nil {
		return err
	}
	check.Outcome, check.Answers = finding.Compare(check.Wanted), finding.Answers
	check.Here.Site = check.Site
	check.Here.Standing, err = s.Store.Exclusions.Standing(ctx, check.Site)
	if err != nil || check.Here.Stopped() {
		return err
	}
	check.Here.Within, err = s.Store.Exclusions.SectionsWithin(ctx, check.Site.Rule())
	return err
}

type recordAnswer struct {
	Site     site.Site         `json:"site"`
	Publish  recordToPublish   `json:"publish"`
	State    dnsrecord.Outcome `json:"state"`
	LookUps  []recordLookUp    `json:"look_ups"`
	Excluded bool              `json:"excluded"`
	Refused  []usage.Use       `json:"refused_uses,omitempty"`
}

type recordToPublish struct {
	Name      string `json:"name"`
	ShortName string `json:"short_name"`
	Type      string `json:"type"`
	Value     string `json:"value"`
	ZoneLine  string `json:"zone_line"`
}

type recordLookUp struct {
	Name     string        `json:"name"`
	Answered bool          `json:"answered"`
	Texts    []string      `json:"texts,omitempty"`
	Others   int           `json:"other_texts,omitempty"`
	Records  []foundRecord `json:"records,omitempty"`
}

type foundRecord struct {
	Uses       []usage.Use `json:"uses"`
	Subdomains bool        `json:"subdomains"`
	IsUnclear  bool        `json:"unclear,omitempty"`
}

func recordAnswerOf(check *templates.RecordCheck) recordAnswer {
	answer := recordAnswer{
		Site: check.Site,
		Publish: recordToPublish{
			Name:      proof.RecordName(check.Site),
			ShortName: dnsrecord.ShortName(check.Site),
			Type:      "TXT",
			Value:     check.Wanted.String(),
			ZoneLine:  check.Wanted.ZoneLine(check.Site),
		},
		State:    check.Outcome,
		Excluded: check.Here.Stopped(),
		Refused:  check.Here.Refused().Limited(),
	}
	for _, said := range check.Answers {
		lookUp := recordLookUp{Name: proof.RecordName(said.Place), Answered: said.Failure == nil, Texts: said.Texts, Others: said.Others}
		for _, record := range said.Records {
			lookUp.Records = append(lookUp.Records, foundRecord{Uses: record.Uses.List(), Subdomains: record.Subdomains, IsUnclear: record.IsUnclear})
		}
		answer.LookUps = append(answer.LookUps, lookUp)
	}
	return answer
}
