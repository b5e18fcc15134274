package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// otherTools holds the starts of the commands that are not run here, each with what covers it or why nothing can.
var otherTools = map[string]string{
	"go test":                    "is the test suite",
	".ci/run":                    "runs the test suite",
	"go install ./cmd/aggsvc":    "deploy/validate.sh builds and runs the same package",
	"go run ./test/cmd/kafka":    "needs Java; .ci/run runs it",
	"go run ./bench":             "needs Java and an idle machine; bench has tests of its own",
	"go run ./examples/funnel":   "the test of examples/funnel runs this job on this file",
	"internal/web/lint.sh":       "needs Node.js; .ci/run runs it",
	"deploy/release.sh":          "needs Git; deploy/validate.sh builds and runs this platform's archive",
	"docker":                     "needs a container engine; deploy/validate.sh checks the files",
	"export AGGSVC_HTTP__TOKEN=": "belongs to the docker commands",
	"kubectl":                    "needs a cluster; deploy/validate.sh checks the objects",
	"sh provision.sh":            "needs Kafka's scripts; test/system runs a job with the same topics and ACLs",
	"curl":                       "the tests of internal/web make live queries",
	"mkdir myjobs":               "starts a module outside the checkout",
	"cp ../aggsvc/examples/":     "fills that module",
	"go mod":                     "needs the network, for that module",
	"go build":                   "builds that module, whose code examples/funnel tests",
}

var pathInRepository = regexp.MustCompile(`(?:^| )(?:\./)?((?:\.ci|bench|cmd|configs|deploy|examples|internal|serde|test)\b[\w./-]*)`)

// checkOtherTool fails on a command that is not listed, or that names a file which the repository lacks.
func checkOtherTool(t *testing.T, line string) {
	for _, match := range pathInRepository.FindAllStringSubmatch(strings.ReplaceAll(line, "go test", ""), -1) {
		if _, err := os.Stat(filepath.Join(root, strings.TrimSuffix(match[1], "..."))); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	for start := range otherTools {
		if strings.HasPrefix(line, start) {
			return
		}
	}
	t.Errorf("%s: nothing runs this command; add it to otherTools, with what covers it", line)
}
