package lists

import (
	"fmt"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func wantSummary(t *testing.T, text, want string) {
	t.Helper()
	list, err := ReadExclusions(strings.NewReader(text))
	if got := summary(list); err != nil || got != want {
		t.Errorf("%q\n gives %s, %v\n want %s", text, got, err, want)
	}
}

func TestARowThatNoLongerHoldsIsNoExclusion(t *testing.T) {
	const want = "site a.test | !3 no_exclusion"
	for _, word := range []string{"removed", "Deleted", "REJECTED", "undone", "remove", "lifted", "withdrawn", "expired", "Removed (by owner)"} {
		for _, heading := range []string{"status", "State", "action", "op", "Request status", "decision"} {
			wantSummary(t, fmt.Sprintf("site,%s\na.test,active\nb.test,%s", heading, word), want)
			wantSummary(t, fmt.Sprintf("[\n{\"site\":\"a.test\"},\n{%q:%q,\"site\":\"b.test\"}]", heading, word), want)
		}
		wantSummary(t, "\na.test,2024-01-01\nb.test,"+word, want)
		wantSummary(t, "site,Anmerkung\na.test,asked to be removed\nb.test,"+word, "site a.test | !3 unclear_status")
	}
	for _, text := range []string{
		"site,action,status\na.test,block,approved\nb.test,block,rejected",
		"site,status\na.test,Opted out\nb.test,opt-out withdrawn on 1 May",
		"site,is_active\na.test,TRUE\nb.test,off",
		"site,deleted\na.test,false\nb.test,true",
		"site,deleted_at\na.test,NULL\nb.test,2024-01-01",
		"site,Undone on\na.test,0001-01-01T00:00:00Z\nb.test,2024-01-01",
		"site,valid_until\na.test,2099-01-01\nb.test,2001-01-01",
		"site,Expiry date\na.test,never\nb.test,2001-01-01",
		"a.test\n\nb.test (removed)",
		"```json\n{\"site\": \"a.test\"}\n{\"site\": \"b.test\", \"op\": \"remove\"}\n```\n",
		"# the feed\r\n[{\"site\": \"a.test\"},\r\n{\"op\": \"remove\",\r\n\"site\": \"b.test\"\r\n}]",
		"\n{\"site\":\"a.test\",\"active\":true}\n{\"site\":\"b.test\",\"active\":false}",
		"{\"added\":[\"a.test\"],\n\n\"removed\":[\"b.test\"]}",
		"{\"status\":\"200 fine\",\"sites\":[\"a.test\"]}\n\n{\"sites\":[\"b.test\"],\"op\":\"remove\"}",
	} {
		wantSummary(t, text, want)
	}
	wantSummary(t, "a.test\nRemoved:\nb.test", "site a.test | !2 no_exclusion | !3 no_exclusion")
}

func TestAnUnknownStatusIsNotGuessed(t *testing.T) {
	for _, text := range []string{
		"site,status\na.test,\nb.test,pending",
		"site,status\na.test,404\nb.test,not removed",
		"site,active\na.test,x\nb.test,FALSCH",
		"site,expires\na.test,\nb.test,01/02/2024",
		"\n{\"site\":\"a.test\",\"meta\":{\"removed\":false}}\n{\"site\":\"b.test\",\"status\":{\"name\":\"removed\"}}",
		"\n{\"site\":\"a.test\",\"tags\":[\"news\"]}\n{\"site\":\"b.test\",\"tags\":[\"deleted\"]}",
	} {
		wantSummary(t, text, "site a.test | !3 unclear_status")
	}
	list, err := ReadExclusions(strings.NewReader("site,State\nb.test,on hold"))
	testbed.Must(t, err)
	testbed.Contains(t, fmt.Sprint(list.Rejected), `line 2: "b.test": State is "on hold"`, "remove the column")
}

func TestARemovalTakesBackWhatItsFileAddedBefore(t *testing.T) {
	change := func(op, target, uses string) string {
		return fmt.Sprintf(`{"op":%q,"scope":"site","target":%q,"time":"2024-01-01T00:00:00.5Z","source":"form","uses":[%s]}`, op, target, uses)
	}
	feed := strings.Join([]string{
		change("add", "a.test", ""), change("add", "b.test", ""), change("remove", "a.test", `"search"`),
		change("remove", "b.test", ""), change("add", "b.test", ""),
	}, ",\n")
	for text, want := range map[string]string{
		`{"changes":[` + feed + `],"cursor":"5","more":false}`:                  "site b.test | !1 taken_back | !2 taken_back | !3 no_exclusion | !4 no_exclusion",
		"site,action\nwww.a.test,add\nb.test,add\na.test,remove":                "site b.test | !2 taken_back | !4 no_exclusion",
		"site,status,date\na.test,lifted,2024-02-01\na.test,blocked,2024-01-01": "!2 no_exclusion | !3 taken_back",
		"site,status,date\na.test,blocked,2024-02-01\na.test,lifted,2024-01-01": "site a.test | !3 no_exclusion",
		"site,status\na.test,approved\na.test,rejected":                         "site a.test | !3 no_exclusion",
		"site,Date removed\na.test,\na.test,2024-01-01":                         "site a.test | !3 no_exclusion",
		"url,op\na.test,add\na.test/blog,remove":                                "site a.test | !3 no_exclusion",
	} {
		wantSummary(t, text, want)
	}
	list, err := ReadExclusions(strings.NewReader("site,op,uses\na.test,add,search train-ai\na.test,remove,search"))
	testbed.Must(t, err)
	testbed.Equal(t, "what is left", exclusion.Describe(list.Entries[0].Rule, list.Entries[0].Uses), "site a.test (train-ai)")
}
