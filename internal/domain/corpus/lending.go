package corpus

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Borrower is a reader of the built-in crawler's pages that has uses, and maybe a name, of its own.
type Borrower struct {
	// Name is empty unless it is another bot.
	Name string
	Uses usage.Set
}

// HiddenFrom counts any exclusion of the borrower's uses, since the built-in crawler may have gone on fetching under that.
func (p *Page) HiddenFrom(borrower Borrower, facts Facts) bool {
	return p.Usage.RefusesAny(borrower.Uses.List()) || facts.Verdict.For(borrower.Uses).Excluded()
}

// Audience is those for whom a site's files are consulted each time that its pages are read.
type Audience struct {
	Readers []reservation.Reader
	builtIn []string
}

// AudienceOf takes a nil borrower for the built-in crawler alone. Unless that mines, the audience
// is empty: its pages are brought in line with robots.txt whenever that is read.
func AudienceOf(terms *policy.Policy, borrower *Borrower) Audience {
	audience := Audience{builtIn: terms.Bot.Names()}
	if terms.Bot.Mines() {
		audience.Readers = append(audience.Readers, sitefile.ReaderOf(terms.Bot))
	}
	switch {
	case borrower == nil:
	case borrower.Name == "":
		audience.Readers = append(audience.Readers, sitefile.ReadersFor(*terms, borrower.Uses)...)
	default:
		audience.Readers = append(audience.Readers, reservation.Reader{Names: []string{borrower.Name}, Uses: borrower.Uses})
	}
	return audience
}

// Word is what a site's files mean for one of its stored pages.
type Word struct {
	// Reserved and Unread both keep the page back. Unread ends when the files have been read.
	Reserved, Unread bool
	// Licences are those that the page itself names.
	Licences []reservation.Wanted
}

// Consult returns the word of one origin's files on each of its pages.
func (a Audience) Consult(held sitefile.Held) func(*Page) Word {
	files := held.Parse()
	isUnread := slices.ContainsFunc(a.Readers, func(r reservation.Reader) bool {
		standing := held.Standing(files, r, sitefile.Freshness{})
		return r.Mines() && (!standing.Tried || standing.Withheld)
	})
	return func(p *Page) Word {
		word := Word{Unread: isUnread}
		page := reservation.Stored(p.Usage, p.OverridesTDMRep)
		for _, r := range a.Readers {
			verdict := files.Check(r, p.URL, page)
			isBuiltIn := slices.Equal(r.Names, a.builtIn)
			if verdict.Signal == reservation.ByRobots && isBuiltIn {
				// Copy.Meets has ruled on that, and an archive outlasts it.
				verdict = files.Check(reservation.Reader{Uses: r.Uses}, p.URL, page)
			}
			awaitsLicence := verdict.Unread != reservation.Wanted{}
			word.Unread = word.Unread || awaitsLicence
			isTurnedAway := !isBuiltIn && p.Addressed.refusesAny(r.Names)
			word.Reserved = word.Reserved || isTurnedAway || verdict.Reserved() && !awaitsLicence
			word.Licences = append(word.Licences, files.NeedsFor(r, p.URL, page)...)
		}
		return word
	}
}
