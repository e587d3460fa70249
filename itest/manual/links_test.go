package manual

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/muster/muster/itest/rig"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns those that GitHub gives to a page's headings.
func anchors(page string) map[string]bool {
	found := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		anchor := name
		for n := 1; found[anchor]; n++ {
			anchor = fmt.Sprint(name, "-", n)
		}
		found[anchor] = true
	}
	return found
}

// brokenLinks returns those of a page's relative links that lead to no file, or to no heading of it.
func brokenLinks(t *testing.T, files fs.FS, page string) (broken []string) {
	prose := fenced.ReplaceAllString(string(rig.Must(fs.ReadFile(files, page))(t)), "")
	known := map[string]map[string]bool{}
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose, ""), -1) {
		if strings.Contains(match[1], "://") {
			continue
		}
		file, anchor, _ := strings.Cut(match[1], "#")
		target := page
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		_, err := fs.Stat(files, target)
		if err == nil && anchor != "" && known[target] == nil {
			known[target] = anchors(string(rig.Must(fs.ReadFile(files, target))(t)))
		}
		if err != nil || anchor != "" && !known[target][anchor] {
			broken = append(broken, match[1])
		}
	}
	return broken
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, page := range pages(t, "README.md", "docs/*.md", "docs/reference/*.md", "schemas/README.md",
		"pkg/python/README.md", "pkg/typescript/README.md") {
		for _, target := range brokenLinks(t, clone, page) {
			t.Errorf("%s links to %s, which is not there", page, target)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("# Why `not`?\n## Twice\n## Twice\n```sh\n# A comment\n```\n")},
		"docs/a.md": {Data: []byte("# Own\n[a](#own) [b](../README.md#why-not) [c](../README.md#twice-1) `f[0](x)`\n" +
			"[d](https://example.com/) [e](gone.md) [f](#gone) [`g`](../README.md#a-comment) ![h](gone.png)\n")},
	}
	rig.Same(t, "broken links", brokenLinks(t, files, "docs/a.md"),
		[]string{"gone.md", "#gone", "../README.md#a-comment", "gone.png"})
}
