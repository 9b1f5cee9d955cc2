// Package dates reads dates as web pages and spreadsheets write them.
package dates

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxBytes is the length of the longest text that Parse reads.
const MaxBytes = 80

var (
	weekday   = regexp.MustCompile(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?[, ]+`)
	ordinal   = regexp.MustCompile(`(?i)(\d)(?:st|nd|rd|th)\b`)
	timeOfDay = regexp.MustCompile(`(?i)(?:T|[, ]+(?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m\b)? ?([a-z]{1,4}\b)? ?(?:([+-])(\d\d?):?(\d\d)?\b)?(?: ?\(.*\)| [a-z]{3,4}$)?`)
)

// Parse reports false for what is no date, and for one whose day and month could be confused.
// Without a zone, or with one that it does not know, a time is in UTC.
func Parse(text string) (time.Time, bool) {
	if len(text) > MaxBytes {
		return time.Time{}, false
	}
	text = weekday.ReplaceAllString(strings.Join(strings.Fields(text), " "), "")
	var sinceMidnight time.Duration
	if match := timeOfDay.FindStringSubmatch(text); match != nil {
		sinceMidnight = clockOf(match) - offsetOf(match)
		text = strings.Replace(text, match[0], " ", 1)
	}
	day, ok := parseDay(text)
	if !ok {
		return time.Time{}, false
	}
	return day.Add(sinceMidnight), true
}

func count(digits string, unit time.Duration) time.Duration {
	number, _ := strconv.Atoi(digits) // a part that is left out is 0
	return time.Duration(number) * unit
}

func clockOf(match []string) time.Duration {
	const halfDay = 12 * time.Hour
	hours := count(match[1], time.Hour)
	switch strings.ToLower(match[4]) {
	case "am":
		hours %= halfDay
	case "pm":
		hours = hours%halfDay + halfDay
	}
	return hours + count(match[2], time.Minute) + count(match[3], time.Second)
}

// Those of RFC 822, and a few others that have only one meaning.
var zoneHours = map[string]time.Duration{
	"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
	"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}

func offsetOf(match []string) time.Duration {
	offset := count(match[7], time.Hour) + count(match[8], time.Minute)
	if match[6] == "-" {
		offset = -offset
	}
	return cmp.Or(offset, zoneHours[strings.ToUpper(match[5])]*time.Hour)
}

// Whoever writes dots puts the day first.
var plainLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2.1.06",
	"2 Jan 2006", "2 January 2006", "2 Jan 06", "2-Jan-2006", "2-Jan-06", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2006 January 2",
}

var (
	dayFirstLayouts   = []string{"2/1/2006", "2/1/06", "2-1-2006"}
	monthFirstLayouts = []string{"1/2/2006", "1/2/06", "1-2-2006", "1.2.2006"}
)

func parseDay(text string) (time.Time, bool) {
	text = ordinal.ReplaceAllString(strings.ReplaceAll(text, ",", " "), "$1")
	text = strings.Replace(strings.Join(strings.Fields(text), " "), "Sept ", "Sep ", 1)
	if day, ok := byLayouts(plainLayouts, text); ok {
		return day, true
	}
	dayFirst, isDayFirst := byLayouts(dayFirstLayouts, text)
	monthFirst, isMonthFirst := byLayouts(monthFirstLayouts, text)
	if !isDayFirst {
		return monthFirst, isMonthFirst
	}
	return dayFirst, !isMonthFirst || dayFirst.Equal(monthFirst)
}

func byLayouts(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if day, err := time.Parse(layout, text); err == nil {
			return day, true
		}
	}
	return time.Time{}, false
}
