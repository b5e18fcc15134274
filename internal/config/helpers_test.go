package config

import (
	"flag"
	"os"
	"reflect"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated files and the expected errors")

const minimal = `application: shop
sources:
  orders:
    columns:
      - ts TIMESTAMP(3)
    watermark: {column: ts}
queries:
  all:
    sql: |
      SELECT *
      FROM orders
`

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// checkFile compares a file that the tests generate with what is on disk.
func checkFile(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if read(t, path) != want {
		t.Errorf("%s is out of date; run go test ./internal/config -update, and read the change", path)
	}
}

func parse(t *testing.T, text string, environ ...string) *Job {
	t.Helper()
	job, err := ParseWithEnv("jobs/job.yaml", []byte(text), environ)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func everything(t *testing.T, environ ...string) *Job {
	t.Helper()
	return parse(t, read(t, "testdata/everything.yaml"), append(environ, "CLIENT_SECRET= hunter2\n")...)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func reveal(t *testing.T, secret Secret) string {
	t.Helper()
	value, err := secret.Reveal()
	if err != nil {
		t.Fatal(err)
	}
	return value
}
