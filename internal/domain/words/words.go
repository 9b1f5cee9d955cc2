// Package words splits and folds text for search. Pages and queries go through
// the same code, whichever engine keeps the index.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxCharacters is how much of a text is searchable.
const MaxCharacters = 200_000

// A longer word is known by its start.
const maxWordBytes = 100

// Words is a text's folded words. Each list has a space before and after every word.
//
// A script that is written without spaces gives a word for each character: the
// character with the one after it, or alone at the end of its run.
type Words struct {
	InOrder string
	// Joined holds each hyphenated word again, without its hyphens.
	Joined string
	// starts is where each word of InOrder starts in the text, and continues lists those that follow a hyphen.
	starts    []int32
	continues []int
}

// withoutHyphens returns the words in order, with each hyphenated one written as one.
func (w Words) withoutHyphens() Words {
	if len(w.continues) == 0 {
		return w
	}
	var list strings.Builder
	var starts []int32
	continues := w.continues
	for i, word := range strings.Fields(w.InOrder) {
		if len(continues) > 0 && continues[0] == i {
			continues = continues[1:]
		} else {
			list.WriteByte(' ')
			starts = append(starts, w.starts[i])
		}
		list.WriteString(word)
	}
	return Words{InOrder: list.String() + " ", starts: starts}
}

// Split returns the words in the first MaxCharacters of a text.
func Split(text string) Words {
	size := min(len(text), MaxCharacters)
	s := splitter{inOrder: append(make([]byte, 0, size+2), ' '), joined: []byte{' '}, starts: make([]int32, 0, size/5)}
	folds := folder{}
	for s.at < len(text) && s.characters < MaxCharacters {
		if s.addPlainWords(text) {
			continue
		}
		folded, length := folds.next(text[s.at:])
		for _, r := range folded {
			s.add(r)
		}
		s.at += length
	}
	s.add('\n')
	return Words{InOrder: string(s.inOrder), Joined: string(s.joined), starts: s.starts, continues: s.continues}
}

type splitter struct {
	inOrder, joined []byte
	starts          []int32
	continues       []int
	at, characters  int

	wordBytes int // of the word being written; 0 between words
	// The hyphenated word being written has this many parts, the first at this place in inOrder.
	parts, firstPart int
	// unpaired is the last character of a run without spaces, and unpairedAt its place in the text.
	unpaired   rune
	unpairedAt int
}

// addPlainWords is a short cut for what most text is made of: words of small ASCII letters with one space after each.
func (s *splitter) addPlainWords(text string) bool {
	if s.parts > 0 || s.unpaired != 0 {
		return false
	}
	start := s.at
	for i, last := s.at, min(len(text)-1, s.at+MaxCharacters-s.characters); i < last; i++ {
		if 'a' <= text[i] && text[i] <= 'z' {
			continue
		}
		// A byte that is not ASCII may be a mark on the space before it.
		if text[i] != ' ' || i == start || i-start > maxWordBytes || text[i+1] >= utf8.RuneSelf {
			break
		}
		s.starts = append(s.starts, int32(start))
		start = i + 1
	}
	length := start - s.at
	s.inOrder = append(s.inOrder, text[s.at:start]...)
	s.characters += length
	s.at = start
	return length > 0
}

func (s *splitter) add(r rune) {
	s.characters++
	switch {
	case r >= utf8.RuneSelf && isUnspaced(r):
		s.endCompound()
		s.addUnspaced(r)
	case unicode.IsLetter(r), unicode.IsNumber(r), r >= utf8.RuneSelf && unicode.IsMark(r):
		s.endRun()
		s.addLetter(r)
	case r == '-' && s.wordBytes > 0:
		s.endWord()
	case r == '-' && s.unpaired != 0:
		// The run goes on, as a hyphenated word does.
	case r == ' ' && s.unpaired != 0 && !unicode.Is(unicode.Hangul, s.unpaired):
		// These scripts have no spaces of their own: it is a wrapped line, or the gap in a name.
	default:
		s.endRun()
		s.endCompound()
	}
}

func (s *splitter) addLetter(r rune) {
	if s.wordBytes == 0 {
		if s.parts == 0 {
			s.firstPart = len(s.inOrder)
		}
		s.parts++
		s.starts = append(s.starts, int32(s.at))
	}
	if s.wordBytes < maxWordBytes {
		s.inOrder = utf8.AppendRune(s.inOrder, r)
		s.wordBytes += utf8.RuneLen(r)
	}
}

func (s *splitter) endWord() {
	if s.wordBytes > 0 {
		s.inOrder = append(s.inOrder, ' ')
		s.wordBytes = 0
	}
}

func (s *splitter) endCompound() {
	s.endWord()
	parts := s.parts
	s.parts = 0
	if parts < 2 || len(s.inOrder)-s.firstPart > maxWordBytes {
		return
	}
	for _, b := range s.inOrder[s.firstPart:] {
		if b != ' ' {
			s.joined = append(s.joined, b)
		}
	}
	s.joined = append(s.joined, ' ')
	for later := len(s.starts) - parts + 1; later < len(s.starts); later++ {
		s.continues = append(s.continues, later)
	}
}

func (s *splitter) addUnspaced(r rune) {
	if s.unpaired != 0 {
		s.writeUnpaired(string(r))
	}
	s.unpaired, s.unpairedAt = r, s.at
}

func (s *splitter) endRun() {
	if s.unpaired != 0 {
		s.writeUnpaired("")
		s.unpaired = 0
	}
}

func (s *splitter) writeUnpaired(next string) {
	s.starts = append(s.starts, int32(s.unpairedAt))
	s.inOrder = utf8.AppendRune(s.inOrder, s.unpaired)
	s.inOrder = append(s.inOrder, next...)
	s.inOrder = append(s.inOrder, ' ')
}

// Korean has spaces, but its endings are written onto the word.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isUnspaced(r rune) bool {
	const firstThai, longVowel = 0x0e00, 'ー' // the latter belongs to no one script
	if r < firstThai {
		return false
	}
	return r == longVowel || unicode.In(r, unspacedScripts...) && unicode.In(r, unicode.L, unicode.M, unicode.Nl)
}

// IsPair reports whether a word is two characters of a script without spaces.
func IsPair(word string) bool {
	first, length := utf8.DecodeRuneInString(word)
	return length < len(word) && isUnspaced(first)
}
