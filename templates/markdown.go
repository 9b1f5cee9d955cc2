package templates

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Only paragraphs, lists, links, emphasis and code are read. Anything else,
// markdownToHTML included, stays text, so a plain text looks as it was written.
var converter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewListParser(), 1), util.Prioritized(parser.NewListItemParser(), 2), util.Prioritized(parser.NewParagraphParser(), 3),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3), util.Prioritized(parser.NewEmphasisParser(), 4),
		),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(extension.Linkify),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

// markdownToHTML renders a text, and marks each of its blocks with the text's language.
func markdownToHTML(source, language string) (string, error) {
	body := []byte(unindent(source))
	document := converter.Parser().Parse(text.NewReader(body))
	imagesToLinks(document)
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		block.SetAttributeString("lang", language)
		block.SetAttributeString("dir", "auto")
	}
	var page strings.Builder
	err := converter.Renderer().Render(&page, body, document)
	return page.String(), err
}

// imagesToLinks keeps the promise that the page loads nothing from other sites.
func imagesToLinks(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if image, isImage := node.(*ast.Image); isImage {
			link := ast.NewLink()
			link.Destination = image.Destination
			for image.HasChildren() {
				link.AppendChild(link, image.FirstChild())
			}
			parent.ReplaceChild(parent, image, link)
			node = link
		}
		imagesToLinks(node)
	}
}

// unindent removes the margin that a text has in a configuration file, where
// Markdown would see code.
func unindent(source string) string {
	lines := strings.Split(source, "\n")
	margin := len(source)
	for _, line := range lines {
		if words := strings.TrimLeft(line, " \t\r"); words != "" {
			margin = min(margin, len(line)-len(words))
		}
	}
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		lines[i] = line[min(margin, indent):]
		startsParagraph := i == 0 || strings.TrimSpace(lines[i-1]) == ""
		if startsParagraph && indent-margin >= len("    ") {
			lines[i] = line[indent:]
		}
	}
	return strings.Join(lines, "\n")
}
