package words_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/doorstep-bot/doorstep/internal/domain/words"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string][2]string{
		"":                     {" ", " "},
		"Größe, ÉTÉ!":          {" grosse ete ", " "},
		"co\u00adop re-en-try": {" coop re en try ", " reentry "},
		"a - b -- c":           {" a b c ", " "},
		"設定するIP":               {" 設定 定す する る ip ", " "},
		"한국 말":                 {" 한국 국 말 ", " "},
		"ＡＢＣ①":                 {" abc1 ", " "},
		"bad\xffbyte":          {" bad byte ", " "},
	} {
		split := words.Split(text)
		testbed.Equal(t, text, [2]string{split.InOrder, split.Joined}, want)
	}
}

func TestOnlyTheStartOfALongTextIsSearchable(t *testing.T) {
	split := words.Split("first " + strings.Repeat("a ", words.MaxCharacters/2) + "last")
	testbed.Contains(t, split.InOrder, " first ")
	testbed.Lacks(t, split.InOrder, "last")
}

// Both indexes put folded words into their query languages without escaping them.
func TestAnyTextGivesPlainWordsThatFindItAgain(t *testing.T) {
	pieces := strings.Split("a|Z|é|e\u0301|ß|9|-|\u2011|\u00ad| |\n|'|\"|\\|:|*|&|(|設|定|ｶﾞ|한|ก่|कि|ﷺ|½|℀|\u200b|\xff|😀", "|")
	plain := regexp.MustCompile(`^[\pL\pM\pN ]*$`)
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		var text string
		for range 1 + random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		if split := words.Split(text); !plain.MatchString(split.InOrder + split.Joined) {
			t.Fatalf("%q gives %+v", text, split)
		}
		query, err := words.ParseQuery(text)
		if err != nil {
			continue // it has no word
		}
		body := "Before. " + strings.ToValidUTF8(text, ".") + ". After"
		offset, matches := query.Match("", body)
		limit := 1 + random.IntN(20)
		snippet := words.Snippet(body, offset, limit)
		if !matches || !utf8.ValidString(snippet) || utf8.RuneCountInString(snippet) > limit {
			t.Fatalf("%q as %+v: matches %v, snippet %q of at most %d", text, query, matches, snippet, limit)
		}
	}
}

func TestASnippetShowsThePageAsItIsWritten(t *testing.T) {
	body := strings.Repeat("before ", 50) + "the Café Müller " + strings.Repeat("after ", 50)
	query, err := words.ParseQuery("muller")
	testbed.Must(t, err)
	offset, _ := query.Match("", body)
	testbed.Equal(t, "snippet", words.Snippet(body, offset, 40), "…the Café Müller after after after…")
}

// Small letters and spaces take a short cut, which capitals and tabs do not.
func TestTheShortCutSplitsAlike(t *testing.T) {
	pieces := []string{"a", "word", strings.Repeat("x", 99), " ", " ", " ", "-", "\u0301", "é", ".", "1"}
	random := rand.New(rand.NewPCG(7, 8))
	for range 3000 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		testbed.Equal(t, text, words.Split(text), words.Split(strings.ReplaceAll(strings.ToUpper(text), " ", "\t")))
	}
}

func BenchmarkSplit(b *testing.B) {
	text := strings.Repeat("The crawler reads each page once, and keeps only the words that a visitor would see on it. ", 130)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		words.Split(text)
	}
}
