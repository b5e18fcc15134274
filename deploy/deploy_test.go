// Package deploy_test checks that the deployment files agree with aggsvc. validate.sh checks them against their own tools.
package deploy_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"aggsvc/configs"
	"aggsvc/internal/config"
)

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestEachVariableSetsAKey(t *testing.T) {
	samples := map[string]string{
		"BROKERS": "kafka:9092", "URL": "http://registry", "TOKEN": "t", "LISTEN": "0.0.0.0:8080", "ADVERTISE": "a-0.a:8080",
		"STATE_DIR": "/state", "INSTANCE_ID": "aggsvc-0", "FORMAT": "json",
	}
	for _, path := range []string{"../Dockerfile", "../docker-compose.yml", "kubernetes/aggsvc.yaml"} {
		variables := regexp.MustCompile(`AGGSVC_\w+`).FindAllString(string(read(t, path)), -1)
		if len(variables) == 0 {
			t.Errorf("%s sets no variable", path)
		}
		for _, variable := range variables {
			_, key, _ := strings.Cut(variable, "__")
			if _, err := config.ParseWithEnv("shop.yaml", configs.Shop, []string{variable + "=" + samples[key]}); err != nil || samples[key] == "" {
				t.Errorf("%s: %s has no sample here, or sets no key: %v", path, variable, err)
			}
		}
	}
}

func TestComposeStaysOnThisMachine(t *testing.T) {
	var compose struct {
		Services map[string]struct{ Ports, Volumes []string }
	}
	if err := yaml.Unmarshal(read(t, "../docker-compose.yml"), &compose); err != nil || len(compose.Services["aggsvc"].Ports) == 0 {
		t.Fatalf("found no ports: %v", err)
	}
	for name, service := range compose.Services {
		for _, port := range service.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s beyond loopback", name, port)
			}
		}
		for _, volume := range service.Volumes {
			source, _, _ := strings.Cut(volume, ":")
			if _, err := os.Stat("../" + source); err != nil {
				t.Errorf("%s mounts what is not in the checkout: %v", name, err)
			}
		}
	}
}
