package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// found returns the hits' paths without their slash, in the order of the alphabet.
func (r *rig) found(query string) string {
	r.Helper()
	testbed.Must(r, r.Pages.IndexTexts(r.Context()))
	hits, err := testbed.Search(r.Context(), r.Store, query, "", 1000)
	testbed.Must(r, err)
	var names []string
	for _, hit := range hits {
		names = append(names, strings.TrimPrefix(hit.URL.Target, "/"))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// This runs on both engines, which must find the same pages.
func TestSearchFindsWordsInEveryScriptAndSpelling(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{
		"a.test/ja": "ネットワークの設定を変更します。", "a.test/ja2": "初期設 定のままです。ﾊﾟｽﾜｰﾄﾞ", "a.test/ja3": "定設は逆です。",
		"a.test/zh": "请检查网络连接和IPv6地址", "a.test/zh2": "网络-连接", "a.test/ko": "네트워크설정을 바꿉니다", "a.test/th": "การตั้งค่าเครือข่าย",
		"a.test/de": "Die Straße zum Donau\u00addampfer", "a.test/fr": "Un CAFÉ près du cœur", "a.test/fr2": "cafe\u0301 noir",
		"a.test/en": "Send an e-mail", "a.test/en2": "Send an email", "a.test/en3": "A well\u2011known mail server",
		"a.test/ru": "Зелёная ЁЛКА", "a.test/el": "ΟΔΌΣ", "a.test/ar": "الكِتَاب", "a.test/hi": "किताब", "a.test/hi2": "कातिब",
		"a.test/tr": "İSTANBUL ılık", "a.test/code": "See docs.example.org/a_b or anna@example.org",
	})
	for query, want := range map[string]string{
		"設定": "ja ja2", "設": "ja ja2 ja3", "ネットワーク 変更": "ja", "パスワード": "ja2", "設定変更": "",
		"网络": "zh zh2", "网络连接": "zh zh2", "网络-连接": "zh zh2", "ipv6": "zh", "地址": "zh", "설정": "ko", "เครือข่าย": "th",
		"strasse": "de", "donaudampfer": "de", "café": "fr fr2", "coeur": "fr",
		"email": "en en2", "e-mail": "en en2", "mail": "en en3", "wellknown": "en3", `"well known"`: "en3", `"known well"`: "",
		`"an email"`: "en en2", `"an e-mail"`: "en en2", `"an ema"*`: "en en2", `"send email"`: "", `"wellknown mail"`: "en3",
		"елка": "ru", "οδος": "el", "الكتاب": "ar", "किताब": "hi", "istanbul": "tr", "ilik": "tr",
		"anna": "code", "docs.example.org": "code", "dona*": "de", "dona": "", `"mail serv"*`: "en3",
		"send OR noir": "", "send -email": "en en2", `'; DROP TABLE texts --`: "", `body:send`: "",
	} {
		testbed.Equal(t, query, r.found(query), want)
	}
}

func TestAPhraseIsFoundAfterManyUsesOfItsWords(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{
		"a.test/late": strings.Repeat("the ox ", 20_000) + "the zebra", "a.test/apart": "zebra and the horse",
	})
	testbed.Equal(t, "hits", r.found(`"the zebra"`), "late")
}

func TestAPageOfEndlessDistinctWordsStopsNoIndexing(t *testing.T) {
	const firstHan, hanCharacters = 0x4e00, 20_000
	var hyphenated, unbroken strings.Builder
	for i := range 34_000 {
		first, second := firstHan+i%hanCharacters, firstHan+i/hanCharacters
		fmt.Fprintf(&hyphenated, "%c%c-%c%c ", first, second, second+9, first)
	}
	for i := range 250_000 {
		fmt.Fprintf(&unbroken, "%c", 0x20000+i*i/7%40_000)
	}
	// Each of these is indexed in its parts and as one.
	const firstGeorgian = 0x10d0
	var compounds strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range 5800 {
		word := make([]rune, 32)
		for i := range word {
			word[i] = firstGeorgian + random.Int32N(33)
		}
		fmt.Fprint(&compounds, string(word[:16]), "-", string(word[16:]), " ")
	}
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{
		"a.test/0": compounds.String() + "the la-st",
		"a.test/1": "first " + hyphenated.String(), "a.test/2": "first " + unbroken.String(),
		"a.test/3": "first " + strings.Repeat("x", 100_000), "a.test/4": "walrus",
	})
	testbed.Equal(t, "hits", []string{r.found("walrus"), r.found("first"), r.found("last")}, []string{"4", "1 2 3", "0"})
}

func TestSearchPagesThroughHitsThatMayBeShown(t *testing.T) {
	r := newRig(t)
	texts := map[string]string{}
	for i := range 30 {
		texts[fmt.Sprintf("s%d.test/%d", i%3, i)] = fmt.Sprint("walrus number ", i)
	}
	testbed.StorePages(t, r.Store, "", texts)
	testbed.Exec(t, r.address, `UPDATE pages SET language = CASE WHEN site = 's1.test' THEN 'pt_BR' ELSE 'pta' END`)
	r.exclude(exclusion.FromForm, site.Site("s0.test").Rule())
	testbed.Must(t, r.Pages.IndexTexts(t.Context()))
	find := func(query pages.Query) pages.Results {
		query.Text = "walrus"
		results, err := r.Pages.Search(t.Context(), query)
		testbed.Must(t, err)
		return results
	}
	all := find(pages.Query{Limit: 20})
	first, second := find(pages.Query{Limit: 12}), find(pages.Query{Offset: 12, Limit: 12})
	testbed.Equal(t, "more", []bool{all.More, first.More, second.More}, []bool{false, true, false})
	testbed.Equal(t, "two pages of hits", slices.Concat(first.Hits, second.Hits), all.Hits)
	for query, want := range map[pages.Query]int{
		{Limit: 30}: 20, {Limit: 30, Site: "s2.test"}: 10, {Limit: 30, Site: "s0.test"}: 0,
		{Limit: 30, Language: "PT"}: 10, {Limit: 30, Language: "pt-br"}: 10, {Limit: 30, Language: "pt-PT"}: 0,
	} {
		testbed.Equal(t, fmt.Sprintf("%+v", query), len(find(query).Hits), want)
	}
}

func TestSearchRefusesWhatItCannotAnswer(t *testing.T) {
	r := newRig(t)
	for _, query := range []pages.Query{
		{Text: `* "" -`}, {Text: strings.Repeat("word ", 101)}, {Text: "word", Language: "%"},
		{Text: "a* b* c* d* e* f* g* h* i* j* k* l* m* n* o* p* q*"},
	} {
		if _, err := r.Pages.Search(t.Context(), query); !errors.Is(err, pages.ErrBadQuery) {
			t.Errorf("%+v: %v", query, err)
		}
	}
}

func TestSearchSaysHowManyTextsItCouldNotSearch(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/1": "walrus one"})
	testbed.Must(t, r.Pages.IndexTexts(t.Context()))
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/2": "walrus two"})
	results, err := r.Pages.Search(t.Context(), pages.Query{Text: "walrus", Limit: 10})
	testbed.Must(t, err)
	testbed.Equal(t, "hits and unindexed texts", []int{len(results.Hits), results.Unindexed}, []int{1, 1})
}
