package extract

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Both readers write what they find in one notation. White space and NUL are
// left out of text, as the page's prose folds them anyway.
var invisible = strings.NewReplacer("\r", "", "\n", "", "\x00", "", "\ufffd", "")

func describe(t tag) string {
	if t.isEnd {
		return fmt.Sprintf("\n</%s>\n", t.element)
	}
	return fmt.Sprintf("\n<%s %q hidden=%t closed=%t>\n", t.element, t.attributes, t.hidden != nil, t.selfClosing)
}

func scanned(page []byte) string {
	var found []string
	var t tag
	for s := (scanner{page}); len(s.rest) > 0; {
		found = append(found, invisible.Replace(string(unescape(s.text()))))
		if !s.tag(&t) {
			continue
		}
		found = append(found, describe(t))
		if t.holdsRawText() {
			found = append(found, invisible.Replace(string(s.rawText(t.element))))
		}
	}
	return strings.Join(found, "")
}

func tokenized(page []byte) string {
	var found []string
	var last tag
	for tokens := html.NewTokenizer(bytes.NewReader(page)); ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return strings.Join(found, "")
		case html.TextToken:
			text := tokens.Raw()
			if !last.holdsRawText() {
				text = tokens.Text()
			}
			found, last = append(found, invisible.Replace(string(text))), tag{}
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			token := tokens.Token()
			last = tag{element: token.DataAtom, isEnd: kind == html.EndTagToken, selfClosing: kind == html.SelfClosingTagToken}
			for _, attribute := range token.Attr {
				if field := last.field([]byte(attribute.Key)); field != nil {
					*field = []byte(attribute.Val)
				}
			}
			found = append(found, describe(last))
			if last.selfClosing || last.element == atom.Noscript {
				tokens.NextIsNotRawText()
			}
		default:
		}
	}
}

// x/net takes <a id=x id=y/> for self-closing, though the slash is part of a value.
var slashEndsValue = regexp.MustCompile(`=\s*([^"'\s>][^\s>]*)?/>`)

func compareReaders(t *testing.T, page []byte) {
	t.Helper()
	if slashEndsValue.Match(page) {
		return
	}
	if ours, theirs := scanned(page), tokenized(page); ours != theirs {
		t.Fatalf("%q\nscanner: %q\n  x/net: %q", page, ours, theirs)
	}
}

var markupPieces = strings.Split(`<|</|>|/>|/|<!|<?|<!--|-->|--!>|-|<a |<A HREF=|<script>|</script|<SCRIPT |<title>|</title>|<plaintext>|<noscript>|<![CDATA[|`+
	`href|role|hidden|id=|=|"|'| |`+"\r\n|\x00|"+`&amp;|&copy|&#x41|&|x|é`, "|")

func TestScannerAgreesWithXNet(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 20_000 {
		var page []byte
		for range random.IntN(30) {
			page = append(page, markupPieces[random.IntN(len(markupPieces))]...)
		}
		compareReaders(t, page)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(samplePage))
	f.Add([]byte(strings.Join(markupPieces, "")))
	f.Fuzz(compareReaders)
}
