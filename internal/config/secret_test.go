package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func TestSecretsNeverPrint(t *testing.T) {
	job := everything(t)
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %+v", job, job, job, struct{ hidden Job }{*job})
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "job", job, "token", job.HTTP.Token)
	if err := json.NewEncoder(&out).Encode(job); err != nil {
		t.Fatal(err)
	}
	for _, slip := range []string{
		"http: {token: a,hunter2}", "http: {token: *hunter2}", "http: {token: !hunter2 }", "http: {token:hunter2}",
		"http: {token: [hunter2]}", "http:\n  token: a${hunter2", "http: {token: a,hunter2:b}",
		"schema_registry: {url: 'http://a:hunter2@b'}", "schema_registry: {url: 'a:hunter2@b'}", "kafka: {brokers: 'a:hunter2@b'}",
	} {
		_, err := ParseWithEnv("job.yaml", []byte(minimal+slip), nil)
		if err == nil {
			t.Errorf("%s was accepted", slip)
		}
		fmt.Fprintln(&out, err)
	}
	if strings.Contains(out.String(), "hunter2") {
		t.Errorf("a secret shows in:\n%s", &out)
	}
}
