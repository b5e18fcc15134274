package kafka

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/internal/config"
)

const password = "hunter2"

func login(mechanism config.Mechanism, secret string) config.SASL {
	return config.SASL{Mechanism: mechanism, Username: "user", Password: config.NewSecret(secret)}
}

// roundTrip uses every kind of connection.
func (r *rig) roundTrip() {
	r.Helper()
	topic := r.topic(1)
	generation := r.join(r.member(topic, "a"), topic, "")
	r.ok(r.committer().Commit(r.ctx, generation, toPartition0(topic, "a"), Commits{{topic, 0}: {Offset: 1}}))
	r.equal(r.values(topic), []string{"a"})
}

func refused(t *testing.T, cfg config.Kafka, want string) {
	t.Helper()
	_, err := Connect(t.Context(), cfg, nil)
	if !IsFatal(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// serverTLS borrows httptest's certificate for 127.0.0.1, which is its own authority.
func serverTLS(t *testing.T) (server *tls.Config, caFile string) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return &tls.Config{Certificates: donor.TLS.Certificates}, caFile
}

func TestPasswordsOverTLS(t *testing.T) {
	for _, mechanism := range []config.Mechanism{config.Plain, config.ScramSHA256, config.ScramSHA512} {
		t.Run(string(mechanism), func(t *testing.T) {
			t.Parallel()
			server, caFile := serverTLS(t)
			fake := startFake(t, kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(string(mechanism)), "user", password))
			cfg := config.Kafka{Brokers: fake.ListenAddrs(), TLS: config.TLS{Enabled: true, CAFile: caFile}, SASL: login(mechanism, password)}
			rigOn(t, cfg).roundTrip()
			cfg.SASL = login(mechanism, password+"!")
			refused(t, cfg, "credentials")
		})
	}
}

func TestConnectErrors(t *testing.T) {
	t.Parallel()
	server, caFile := serverTLS(t)
	demanding := server.Clone()
	demanding.ClientAuth = tls.RequireAnyClientCert
	open, encrypted := startFake(t).ListenAddrs(), startFake(t, kfake.TLS(server)).ListenAddrs()
	guarded := startFake(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "user", password)).ListenAddrs()
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = silent.Close() })
	trusting := config.TLS{Enabled: true, CAFile: caFile}
	for want, cfg := range map[string]config.Kafka{
		"no broker is named":          {},
		"cannot reach Kafka":          {Brokers: []string{silent.Addr().String()}},
		"turn kafka.tls on":           {Brokers: encrypted},
		"turn kafka.tls off":          {Brokers: open, TLS: trusting},
		"set kafka.tls.ca_file":       {Brokers: encrypted, TLS: config.TLS{Enabled: true}},
		"set kafka.tls.server_name":   {Brokers: encrypted, TLS: config.TLS{Enabled: true, CAFile: caFile, ServerName: "other"}},
		"set kafka.tls.cert_file":     {Brokers: startFake(t, kfake.TLS(demanding)).ListenAddrs(), TLS: trusting},
		"holds no PEM certificate":    {Brokers: encrypted, TLS: config.TLS{Enabled: true, CAFile: os.DevNull}},
		"its unencrypted PEM key":     {Brokers: encrypted, TLS: config.TLS{Enabled: true, CertFile: caFile, KeyFile: caFile}},
		"set kafka.sasl":              {Brokers: guarded},
		"check the path in the job f": {Brokers: guarded, SASL: config.SASL{Mechanism: config.Plain, Password: config.SecretFile(caFile + ".absent")}},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			refused(t, cfg, want)
		})
	}
}

// standIn is a broker that offers one mechanism, and lets check judge a client's first message.
func standIn(t *testing.T, mechanism string, check func(message []byte) (answer string, ok bool)) []string {
	fake := startFake(t)
	fake.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		response.SupportedMechanisms = []string{mechanism}
		if request.(*kmsg.SASLHandshakeRequest).Mechanism != mechanism {
			response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return response, nil, true
	})
	fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		answer, ok := check(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes)
		if response.SASLAuthBytes = []byte(answer); !ok {
			response.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return response, nil, true
	})
	return fake.ListenAddrs()
}

func TestOAuthBearer(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		if id != "app" || secret != password || r.FormValue("grant_type") != "client_credentials" {
			http.Error(w, "not "+secret+r.FormValue("client_secret"), http.StatusUnauthorized)
			return
		}
		issued.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":"for-%s","token_type":"Bearer","expires_in":3600}`, r.FormValue("scope"))
	}))
	defer endpoint.Close()
	cfg := config.Kafka{
		Brokers: standIn(t, "OAUTHBEARER", func(message []byte) (string, bool) {
			return "", string(message) == "n,,\x01auth=Bearer for-kafka\x01logicalCluster=c1\x01\x01"
		}),
		SASL: config.SASL{
			Mechanism: config.OAuthBearer, TokenURL: endpoint.URL, ClientID: "app", ClientSecret: config.NewSecret(password),
			Scopes: []string{"kafka"}, Extensions: map[string]string{"logicalCluster": "c1"},
		},
	}
	r := rigOn(t, cfg)
	r.roundTrip()
	r.equal(issued.Load(), 1)

	cfg.SASL.Scopes = []string{"other"}
	refused(t, cfg, "refused the oauthbearer credentials")
	cfg.SASL.ClientSecret = config.NewSecret(password + "!")
	refused(t, cfg, "the token endpoint answered 401 Unauthorized")
	cfg.SASL = login(config.Plain, password)
	refused(t, cfg, "does not offer plain")
}

func TestMSKIAM(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "KEY", "AWS_SECRET_ACCESS_KEY": password, "AWS_SESSION_TOKEN": "session", "AWS_REGION": "",
	} {
		t.Setenv(name, value)
	}
	cfg := config.Kafka{SASL: config.SASL{Mechanism: config.AWSMSKIAM, Region: "eu-west-1"}}
	cfg.Brokers = standIn(t, "AWS_MSK_IAM", func(message []byte) (string, bool) {
		var signed map[string]string
		return `{"version":"2020_10_22","request-id":"1"}`, json.Unmarshal(message, &signed) == nil &&
			signed["action"] == "kafka-cluster:Connect" && signed["x-amz-security-token"] == "session" && len(signed["x-amz-signature"]) == 64 &&
			strings.HasPrefix(signed["x-amz-credential"], "KEY/") && strings.HasSuffix(signed["x-amz-credential"], "/eu-west-1/kafka-cluster/aws4_request")
	})
	rigOn(t, cfg).roundTrip()
	cfg.SASL.Region = "us-east-1"
	refused(t, cfg, "refused the aws-msk-iam credentials")
}
