package frontier

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

var purposes = map[reservation.Kind]Purpose{
	reservation.Robots:  ForRobots,
	reservation.TDMRep:  ForTDMRep,
	reservation.AITxt:   ForAITxt,
	reservation.Licence: ForLicence,
}

// PurposeOf returns that of the jobs which read a kind of file.
func PurposeOf(kind reservation.Kind) Purpose { return purposes[kind] }

// JobFor starts a reading of one of an origin's files. A licence's starts at the
// origin too, wherever it is, since another site may have had it read already.
func JobFor(root site.URL, file reservation.Wanted) *Job {
	job := &Job{Purpose: purposes[file.Kind], Subject: strings.TrimSpace(string(root.Origin()) + " " + file.URL), URL: root.At("/")}
	if address, err := file.At(root); err == nil && address.Site == root.Site {
		job.URL = address
	}
	return job
}

// File returns what a job reads, and for which origin. It reports false for a check, and for an origin that is no address today.
func (j *Job) File() (root site.URL, file reservation.Wanted, found bool) {
	origin, licence, _ := strings.Cut(j.Subject, " ")
	for kind, purpose := range purposes {
		if purpose == j.Purpose {
			root, err := site.ParseURL(origin)
			return root, reservation.Wanted{Kind: kind, URL: licence}, err == nil
		}
	}
	return site.URL{}, reservation.Wanted{}, false
}

// Wish says whose files are to be read.
type Wish struct {
	// Bot sends the requests.
	Bot policy.Bot
	// Readers are those whose needs count. Without any, it is Bot alone.
	Readers []reservation.Reader
	Fresh   sitefile.Freshness
	// Licences are those that pages name.
	Licences map[site.Origin][]reservation.Wanted
}

// Wished is what has become of the origins of a Wish. The others need nothing, or wait for a retry.
type Wished struct {
	// Queued have a job now. Excluded are sent nothing.
	Queued, Excluded int
}

const (
	originsPerRead   = 200
	jobsPerStatement = 64
)

// WantFiles queues a job for each missing or old file of the URLs' origins, in short transactions.
// It writes nothing if all have theirs already. Licences that robots.txt then turns out to name get jobs too.
func (s *Store) WantFiles(ctx context.Context, wish Wish, urls []site.URL) (wished Wished, err error) {
	const op = "asking for the sites' files"
	if len(wish.Readers) == 0 {
		wish.Readers = []reservation.Reader{sitefile.ReaderOf(wish.Bot)}
	}
	queueing := db.Batch[Job]{Op: op, Stride: jobsPerStatement, Do: func(c *db.Conn, jobs []Job) (int, error) {
		QueueJobs(c, jobs)
		return 0, nil
	}}
	for roots := range slices.Chunk(rootsOf(urls), originsPerRead) {
		c := s.db.ReadInBulk(ctx, op)
		jobs, err := wish.jobsFor(c, roots, &wished)
		if err != nil {
			return wished, err
		}
		queueing.Items = withoutQueued(c, jobs)
		if c.Err != nil {
			return wished, c.Err
		}
		if _, err := queueing.Run(ctx, s.db); err != nil {
			return wished, err
		}
	}
	return wished, nil
}

// rootsOf returns the URLs' origins, each once, in the order in which their sites are locked.
func rootsOf(urls []site.URL) []site.URL {
	roots := map[site.Origin]site.URL{}
	for _, u := range urls {
		roots[u.Origin()] = u.At("/")
	}
	return slices.SortedFunc(maps.Values(roots), func(a, b site.URL) int { return strings.Compare(string(a.Site), string(b.Site)) })
}

func (w Wish) jobsFor(c *db.Conn, roots []site.URL, wished *Wished) (jobs []Job, err error) {
	held, err := HeldFor(c, roots)
	if err != nil {
		return nil, err
	}
	firstRequests := make([]site.URL, len(roots))
	for i, root := range roots {
		firstRequests[i] = RobotsJobFor(root).URL
	}
	verdicts, err := exclusions.Verdicts(c, firstRequests)
	if err != nil {
		return nil, err
	}
	mines := slices.ContainsFunc(w.Readers, reservation.Reader.Mines)
	for i, root := range roots {
		if verdicts[i].For(w.Bot.UseSet()).Excluded() {
			wished.Excluded++
			continue
		}
		files := held[root.Origin()]
		ready := files.Ready(w.Readers, w.Fresh, c.Now)
		for _, licence := range files.Admit(w.Licences[root.Origin()], c.Now) {
			if !slices.Contains(ready, licence) {
				ready = append(ready, licence)
			}
		}
		for _, file := range ready {
			job := JobFor(root, file)
			job.Bot, job.ThenLicences = w.Bot.Name, mines && job.Purpose == ForRobots
			jobs = append(jobs, *job)
		}
		if len(ready) > 0 {
			wished.Queued++
		}
	}
	return jobs, nil
}

func withoutQueued(c *db.Conn, jobs []Job) []Job {
	if len(jobs) == 0 {
		return nil
	}
	subjects := make(db.TextList, len(jobs))
	for i, job := range jobs {
		subjects[i] = job.Subject
	}
	queued := db.List(c, (*Job).fields, `SELECT `+jobColumns+` FROM errands
		WHERE purpose {texts $1} AND subject {texts $2}`, db.Texts(slices.Collect(maps.Values(purposes))), subjects)
	return slices.DeleteFunc(jobs, func(job Job) bool {
		return slices.ContainsFunc(queued, func(other Job) bool {
			return other.Purpose == job.Purpose && other.Subject == job.Subject && (other.ThenLicences || !job.ThenLicences)
		})
	})
}

// QueueJobs adds jobs, and leaves where it is any that is under way.
func QueueJobs(c *db.Conn, jobs []Job) {
	if len(jobs) == 0 {
		return
	}
	var names []site.Site
	var sites, rows []db.Fields
	for _, job := range jobs {
		name := job.URL.Site
		if !slices.Contains(names, name) {
			names, sites = append(names, name), append(sites, db.Fields{name, name.Reversed(), job.Bot == Surveyor})
		}
		rows = append(rows, db.Fields{job.Purpose, job.Subject, name, job.URL.String(), job.Hops, job.Bot, job.ThenLicences})
	}
	c.Insert(`INSERT INTO sites (site, reversed, only_surveyed)`, sites, `ON CONFLICT DO NOTHING`)
	LockSites(c, names...)
	c.Insert(`INSERT INTO errands (purpose, subject, site, url, hops, bot, then_licences)`, rows,
		`ON CONFLICT (purpose, subject) DO UPDATE SET then_licences = errands.then_licences OR excluded.then_licences`)
	wakeForJobs(c, names...)
}

// OpenReadings counts the sites at which jobs wait to read a file.
type OpenReadings struct {
	// UnderWay are leased, or will be ready soon. PutOff rest for longer, or are excluded.
	UnderWay, PutOff int
}

// OpenReadings takes a site to be ready soon if that is within patience.
func (s *Store) OpenReadings(ctx context.Context, patience time.Duration) (open OpenReadings, err error) {
	c := s.db.ReadInBulk(ctx, "counting the open readings")
	var all int
	c.Get(db.Fields{&all, &open.UnderWay}, `SELECT count(*), count(CASE WHEN lease IS NOT NULL OR ready_at <= $1 THEN 1 END)
		FROM sites WHERE site IN (SELECT site FROM errands WHERE purpose <> $2)`, c.Now.Add(patience), ForProof)
	open.PutOff = all - open.UnderWay
	return open, c.Err
}
