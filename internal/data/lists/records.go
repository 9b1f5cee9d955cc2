package lists

import "strings"

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

type record struct {
	line int
	text string
	// isComment is only a guess for one that a table's header may show to be a row.
	isComment bool
}

// records drops empty rows, and keeps a quoted cell's lines together.
func records(text string) []record {
	lines := strings.Split(newlines.Replace(text), "\n")
	all := make([]record, 0, len(lines))
	for i := 0; i < len(lines); i++ {
		// Joined files have byte-order marks in the middle.
		r := record{line: i + 1, text: strings.Trim(lines[i], " \u00a0\ufeff\x1a")}
		bare := strings.Trim(r.text, separators+` "`)
		isRule := strings.HasPrefix(r.text, "|") && strings.Trim(bare, "-:| ") == "" // under a Markdown table's header
		namesSeparator := strings.HasPrefix(strings.ToLower(bare[:min(4, len(bare))]), "sep=")
		if bare == "" && r.text != `"` || isRule || strings.HasPrefix(bare, "```") || namesSeparator {
			continue
		}
		r.isComment = isComment(r.text, bare)
		if extra := quotedLines(r.text, lines[i+1:]); extra > 0 && (!r.isComment || !strings.HasPrefix(r.text[1:], " ")) {
			r.text = strings.Join(lines[i:i+extra+1], "\n")
			i += extra
		}
		all = append(all, r)
	}
	return all
}

func isComment(text, bare string) bool {
	isNumberHeading := strings.HasPrefix(text, "#,") || strings.HasPrefix(text, "#;")
	return strings.HasPrefix(bare, "#") && !isNumberHeading || strings.HasPrefix(bare, "!") || strings.HasPrefix(bare, "// ")
}

// quotedLines counts the further lines of a record whose quoted cells have line breaks.
// A stray quote must not swallow rows, so each closing one has to end a cell.
func quotedLines(first string, following []string) int {
	isOpen, isSound := followQuotes(first, false)
	extra := 0
	for ; isOpen && isSound && extra < len(following); extra++ {
		isOpen, isSound = followQuotes(following[extra], true)
	}
	if isOpen || !isSound {
		return 0
	}
	return extra
}

// followQuotes reports whether a quoted cell is open at the end of a line, and whether the quotes were in their places.
func followQuotes(line string, isOpen bool) (staysOpen, isSound bool) {
	isCellEdge := func(beside string, at int) bool {
		return beside == "" || strings.IndexByte(separators, beside[at]) >= 0
	}
	for {
		before, after, found := strings.Cut(line, `"`)
		before, line = strings.TrimRight(before, " "), after
		switch {
		case !found:
			return isOpen, true
		case !isOpen:
			isOpen = isCellEdge(before, len(before)-1)
		case strings.HasPrefix(after, `"`):
			line = after[1:]
		case isCellEdge(strings.TrimLeft(after, " "), 0):
			isOpen = false
		default:
			return true, false
		}
	}
}
