package demo

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Sites are the made-up sites.
var Sites = []site.Site{"recipes.example", "town-news.example", "allotment.example", "busy.example"}

var sections = map[site.Site][]string{
	"recipes.example":   {"soups", "breads", "drafts"},
	"town-news.example": {"notices", "sport", "weather"},
	"allotment.example": {"beans", "compost"},
}

const pagesPerSection = 200

func serveSample(w http.ResponseWriter, r *http.Request) {
	host, _, _ := net.SplitHostPort(r.Host)
	own := sections[site.Site(host)]
	section, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	number, _ := strconv.Atoi(rest)
	var page string
	switch {
	case own == nil:
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusServiceUnavailable)
	case section == "robots.txt":
		page = "User-agent: *\nDisallow: /drafts/\n"
	case section == "":
		page = fmt.Sprintf("<!doctype html><title>%s</title><h1>Welcome to %[1]s</h1>", host)
		for _, name := range own {
			page += fmt.Sprintf(`<p><a href="/%s/1">%[1]s</a>`, name)
		}
	case slices.Contains(own, section) && number > 0 && number <= pagesPerSection:
		page = fmt.Sprintf("<!doctype html><title>%s, part %d</title><p>Part %[2]d of what %[3]s has to say about %[1]s.<nav>", section, number, host)
		for next := 4*number - 2; next <= min(4*number+1, pagesPerSection); next++ {
			page += fmt.Sprintf(`<a href="%d">%[1]d</a>`, next)
		}
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write([]byte(page)) // the crawler has hung up
}
