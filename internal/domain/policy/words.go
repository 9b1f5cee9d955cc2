package policy

import (
	"fmt"

	"golang.org/x/text/language"
)

// Words is an operator's own text in Markdown, by language tag.
type Words map[string]string

// Question is one that the operator adds to the bot page.
type Question struct {
	Question Words `toml:"question"`
	Answer   Words `toml:"answer"`
}

const maxQuestions = 50

// written leaves out the languages that have no text.
func (w Words) written() Words {
	written := Words{}
	for tag, text := range w {
		if text != "" {
			written[tag] = text
		}
	}
	return written
}

func (w Words) check(f *Faults, key string) {
	for tag := range w {
		_, err := language.Parse(tag)
		f.Require(err == nil, key+"."+tag, "is not a language tag")
	}
}

func (b *Bot) checkWords(f *Faults) {
	b.Practices.check(f, "bot.practices")
	b.Credits.check(f, "bot.credits")
	f.Require(len(b.FAQ) <= maxQuestions, "bot.faq", fmt.Sprintf("may hold at most %d questions", maxQuestions))
	for i, entry := range b.FAQ {
		key := fmt.Sprintf("bot.faq[%d]", i+1)
		entry.Question.check(f, key+".question")
		entry.Answer.check(f, key+".answer")
		f.Require(len(entry.Question.written()) > 0 && len(entry.Answer.written()) > 0, key, "needs a question and an answer")
	}
}
