package config

import (
	"log/slog"
	"testing"

	"aggsvc/serde"
)

func TestEnvironmentOverrides(t *testing.T) {
	job := everything(t,
		"AGGSVC_APPLICATION=other", "AGGSVC_KAFKA__BROKERS=x:1, y:2", "AGGSVC_KAFKA__TLS=false", "AGGSVC_SOURCES__APPLE_PIE__TOPIC=pie",
		"AGGSVC_SCHEMA_REGISTRY__TLS__SERVER_NAME=${literal}", "AGGSVC_QUERIES__FIRST__SINK__FORMAT=AVRO", "AGGSVC_LOG__LEVEL=",
		"AGGSVC_PORT=tcp://10.0.0.1:8080", "AGGSVC_HTTP_SERVICE_HOST=10.0.0.1", "AGGSVC_KAFKA=x", "AGGSVC_A__B_PORT=x", "AGGSVC_A__B_SERVICE_PORT_WEB=80", "AGGSVC_A__B_PORT_80_TCP_ADDR=10.0.0.1")
	equal(t, job.Kafka.Brokers, []string{"x:1", "y:2"})
	equal(t, job.Kafka.TLS, TLS{})
	equal(t, job.SchemaRegistry.TLS, TLS{Enabled: true, ServerName: "${literal}"})
	equal(t, []string{job.Sources[1].Name, job.Sources[1].Topic}, []string{"Apple-Pie", "pie"})
	equal(t, job.Queries[1].Sink, Sink{Named: true, Topic: "other-first", Format: serde.Avro, KeyFormat: serde.Avro})
	equal(t, job.Log.Level, slog.LevelWarn)
	equal(t, parse(t, minimal+"time_zone: ${UNSET}", "AGGSVC_TIME_ZONE=Asia/Tokyo").TimeZone.String(), "Asia/Tokyo")
}
