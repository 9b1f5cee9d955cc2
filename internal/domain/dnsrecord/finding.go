package dnsrecord

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

const (
	// MaxPlaces bounds the questions about one site, however many labels its name has.
	MaxPlaces = 8
	// LookUpTime lets the resolver ask a second time, after its usual five seconds.
	LookUpTime = 8 * time.Second
)

// Places lists the sites whose records may speak for one: itself, and then each parent down to its registered
// domain. Of too many parents, the nearest are left out. It is empty for what is no site's name in public DNS.
func Places(name site.Site) (places []site.Site) {
	if name.IsAddress() || !name.IsCanonical() {
		return nil
	}
	domain := name.Domain()
	for place := name; len(place) >= len(domain); place = parentOf(place) {
		if place.IsCanonical() {
			places = append(places, place)
		}
	}
	return slices.Delete(places, 1, max(1, len(places)-MaxPlaces+1))
}

func parentOf(name site.Site) site.Site {
	_, parent, _ := strings.Cut(string(name), ".")
	return site.Site(parent)
}

// Answer is what DNS has said of one place.
type Answer struct {
	Place   site.Site
	Records []Record
	// Texts are the TXT records that may be shown, and Others counts the rest.
	Texts  []string
	Others int
	// Failure is set unless DNS has said for certain what there is.
	Failure error
}

// Finding is the outcome of looking for one site's records.
type Finding struct {
	Site    site.Site
	AskedAt time.Time
	// Answers follow the order of Places.
	Answers []Answer
}

// LookUp asks about all of a site's places at once.
func LookUp(ctx context.Context, resolver proof.Resolver, name site.Site, now time.Time) Finding {
	places := Places(name)
	answers := make([]Answer, len(places))
	var asking sync.WaitGroup
	for i, place := range places {
		asking.Go(func() { answers[i] = Ask(ctx, resolver, place) })
	}
	asking.Wait()
	return Finding{Site: name, AskedAt: now, Answers: answers}
}

// Ask asks about one place.
func Ask(ctx context.Context, resolver proof.Resolver, place site.Site) Answer {
	ctx, cancel := context.WithTimeout(ctx, LookUpTime)
	defer cancel()
	texts, err := resolver.LookupTXT(ctx, proof.RecordName(place)+".")
	if err != nil && proof.CauseOf(err) != proof.NoSuchName {
		return Answer{Place: place, Failure: err}
	}
	answer := Answer{Place: place, Texts: proof.Quotable(texts)}
	answer.Others = len(texts) - len(answer.Texts)
	for _, text := range texts {
		if record, isOurs := Parse(text); isOurs {
			answer.Records = append(answer.Records, record)
		}
	}
	return answer
}

// Failed reports whether a record may have been missed.
func (f Finding) Failed() bool { return slices.ContainsFunc(f.Answers, Answer.failed) }

func (a Answer) failed() bool { return a.Failure != nil }

// Refused returns what the records that were found refuse of the site, which may be usage.Nothing.
func (f Finding) Refused() usage.Set {
	refused := usage.Nothing
	for _, answer := range f.Answers {
		for _, record := range answer.Records {
			if record.Subdomains || answer.Place == f.Site {
				refused = refused.With(record.Uses)
			}
		}
	}
	return refused
}
