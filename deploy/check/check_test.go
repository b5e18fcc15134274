// Package check reads the deployment files with their own tools' parsers, and runs a release archive.
// It is a module of its own, so that aggsvc does not depend on those.
package check

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDockerfile(t *testing.T) {
	parsed := must(parser.Parse(bytes.NewReader(must(os.ReadFile("../../Dockerfile")))))
	lint := linter.New(&linter.Config{Warn: func(rule, _, _, message string, _ []parser.Range) { t.Errorf("%s: %s", rule, message) }})
	if stages, _, err := instructions.Parse(parsed.AST, lint); err != nil || len(stages) == 0 || len(parsed.Warnings) > 0 {
		t.Errorf("%d stages, warnings %v, error %v", len(stages), parsed.Warnings, err)
	}
}

func TestKubernetes(t *testing.T) {
	scheme, groups := runtime.NewScheme(), runtime.NewSchemeBuilder(apps.AddToScheme, core.AddToScheme, policy.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for document := range bytes.SplitSeq(must(os.ReadFile("../kubernetes/aggsvc.yaml")), []byte("\n---\n")) {
		if _, _, err := decoder.Decode(document, nil, nil); err != nil {
			t.Error(err)
		}
	}
}

// TestDashboard gives each query to promtool as a recording rule.
func TestDashboard(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(must(os.ReadFile("../grafana/dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("found no panels: %v", err)
	}
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules += "  - {record: query, expr: " + strconv.Quote(strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")) + "}\n"
		}
	}
	path := filepath.Join(t.TempDir(), "rules.yml")
	if err := os.WriteFile(path, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("promtool", "check", "rules", "--lint=none", path).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
