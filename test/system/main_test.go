//go:build realkafka && linux

package system

import (
	"log"
	"os"
	"testing"

	"aggsvc/test/broker"
	"aggsvc/test/system/rig"
)

const user, password = "billing", "a password"

var (
	binary  string
	cluster *broker.Cluster // its plain listener has every right, and its secure one none
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		log.Fatal(err)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "aggsvc-system-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary, err = rig.Build(dir); err != nil {
		return err
	}
	if cluster, err = broker.Start(broker.Options{TLS: true, Users: map[string]string{user: password}, ACLs: true}); err != nil {
		return err
	}
	m.Run()
	return cluster.Close()
}
