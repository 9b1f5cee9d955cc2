package intent

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Written is one address as it stands in a field, before anything is known of its scope.
type Written struct {
	Typed string
	Doubt Doubt
	// Readings are what a doubtful address may stand for, the likeliest first.
	// Each is one address, or several with spaces between them.
	Readings []string
}

// Divide cuts a field into its addresses.
func Divide(field string) (addresses []Written, err error) {
	lines, err := linesOf(field, site.MaxPerSubmission)
	if err != nil {
		return nil, err
	}
	for _, typed := range lines {
		for _, word := range typed.words {
			addresses = append(addresses, writtenOf(word))
		}
	}
	return addresses, nil
}

func writtenOf(word string) Written {
	pieces := site.Split(word)
	if len(pieces) < 2 {
		return Single(word)
	}
	joined := joinBroken(word)
	readings := append(addressesInside(joined), joined, standingAlone(pieces))
	return Written{Typed: word, Doubt: Broken, Readings: slices.DeleteFunc(readings, func(reading string) bool { return reading == "" })}
}

// Single reads a text that is known to be one address.
func Single(typed string) Written {
	typed = firstMark.ReplaceAllString(typed, "")
	if page := accountPage(typed); page != "" {
		return Written{Typed: typed, Doubt: Account, Readings: []string{page}}
	}
	if inside := addressesInside(typed); len(inside) > 0 {
		return Written{Typed: typed, Doubt: Wrapped, Readings: append(inside, joinBroken(strings.TrimSpace(typed)))}
	}
	return Written{Typed: typed}
}

// AmongPages is for a field that mostly names pages. There, report.zip is more likely a file than a site.
func (w Written) AmongPages() Written {
	u, err := site.ParsePage(w.Typed)
	if w.Doubt != NoDoubt || err != nil || u.Target != "/" || !isFileName(u.Site) || startsAddress.MatchString(w.Typed) {
		return w
	}
	return w.doubted(FileName)
}

// AmongSites is for a field that takes whole sites only. There, a storage bucket must go by its own name.
func (w Written) AmongSites() Written {
	written, err := parseAddress(w.Typed)
	if w.Doubt != NoDoubt || err != nil || written.subdomain() == "" {
		return w
	}
	return Written{Typed: w.Typed, Doubt: Bucket, Readings: []string{string(written.subdomain())}}
}

// Meant returns the addresses that this stands for. A doubt is settled only by an answer that is one of its readings.
func (w Written) Meant(answers []string) (addresses []string, settled bool) {
	if w.Doubt == NoDoubt {
		return []string{w.Typed}, true
	}
	// Two wrappers may hold the same address, so the likeliest reading may be the other's answer.
	for _, reading := range slices.Backward(w.Readings) {
		if slices.Contains(answers, reading) {
			return strings.Fields(reading), true
		}
	}
	return nil, false
}
