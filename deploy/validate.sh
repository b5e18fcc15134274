#!/bin/sh
# Checks the deployment files with their own tools, and runs a release archive.
# It needs Go, Git, promtool and docker-compose, and no container engine.
set -eu
cd "$(dirname "$0")"

docker-compose --file ../docker-compose.yml config --quiet
promtool check config prometheus/prometheus.yml
promtool test rules prometheus/alerts_test.yml
go test -C check -count=1 .
