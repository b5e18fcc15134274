package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aggsvc/test/system/rig"
)

const root = "../.."

type page struct {
	path   string
	prose  string // all but the code blocks
	blocks []block
}

type block struct {
	language, text string
	line           int
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	rig.Check(t, err)
	return string(content)
}

func readPage(t *testing.T, path string) page {
	text := readFile(t, path)
	p := page{path: path, prose: fence.ReplaceAllString(text, "")}
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		p.blocks = append(p.blocks, block{text[at[2]:at[3]], text[at[4]:at[5]], 1 + strings.Count(text[:at[0]], "\n")})
	}
	return p
}

// eachPage runs check on every page, as parallel subtests.
func eachPage(t *testing.T, check func(*testing.T, page)) {
	paths, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	for _, path := range append(paths, root+"/README.md", root+"/CHANGELOG.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			check(t, readPage(t, path))
		})
	}
}

var (
	codeSpan    = regexp.MustCompile("`[^`]+`")
	link        = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p page) anchors() (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("the link to %s leads to no file", match[1])
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("the link to %s leads to no heading", match[1])
			}
		}
	})
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := readFile(t, root+"/README.md")
	eachPage(t, func(t *testing.T, p page) {
		if name := strings.TrimPrefix(p.path, root+"/"); name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README has no link to %s", name)
		}
	})
}
