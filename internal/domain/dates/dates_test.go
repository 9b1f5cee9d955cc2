package dates

import (
	"testing"
	"time"
)

func TestDatesAsPeopleWriteThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2021-03-25 00:00:00": {
			"2021-03-25", "2021/3/25", "20210325", "25/03/2021", "3/25/2021", "25.03.21", "25.3.2021", "25-03-2021", "3/25/21",
			"25 March 2021", "25-MAR-21", "Mar 25th, 2021", "Thursday, March 25, 2021", "2021 Mar 25",
		},
		"2021-03-03 00:00:00": {"03/03/2021"},
		"2020-09-21 11:00:00": {
			"2020-09-21T12:00:00+0100", "2020-09-21T12:00+01", "2020-09-21t11:00:00.250z", "2020-09-21 11:00", "2020-09-21 12:00:00 +0100 CET",
			"Mon, 21 Sep 2020 11:00 GMT", "Wed, 21 Sep 2020 11:00:00 UT", "Monday, 21-Sep-20 03:00:00 PST", "Mon Sep 21 11:00:00 2020",
			"Mon Sep 21 2020 13:00:00 GMT+0200 (Central European Summer Time)", "9/21/2020 11:00 AM", "September 21, 2020 at 1:00 pm CEST",
			"2020-09-21T05:30:00-05:30",
		},
		"": {"", "01/02/2024", "1-2-2024", "25-03-21", "31/02/2021", "2021", "sunday", "12:00", "44280"},
	} {
		for _, text := range spellings {
			got := ""
			if at, ok := Parse(text); ok {
				got = at.Format(time.DateTime)
			}
			if got != want {
				t.Errorf("%q gives %q, want %q", text, got, want)
			}
		}
	}
}
