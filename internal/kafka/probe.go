package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/internal/config"
	"aggsvc/internal/wait"
)

// diagnosis is why a first connection failed.
type diagnosis struct {
	key     string // of the kafka section, to blame
	message string
	// patience is how long to keep trying, in case a broker is only starting.
	patience time.Duration
}

// probe succeeds once a seed and one of the brokers that it advertises have both answered.
func (c *Client) probe(ctx context.Context, cfg config.Kafka) error {
	client, err := c.newConnections(kgo.RequestRetries(0))
	if err != nil {
		return placed(cfg, "brokers", err)
	}
	defer client.Close()
	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var found *diagnosis
	for began := time.Now(); ; {
		latest := probeOnce(limited, client, cfg)
		if latest == nil {
			return nil
		}
		if found == nil || limited.Err() == nil {
			found = latest
		}
		if time.Since(began) >= found.patience || !wait.Sleep(limited, 200*time.Millisecond) {
			return cmp.Or(ctx.Err(), placed(cfg, found.key, errors.New(found.message)))
		}
	}
}

func probeOnce(ctx context.Context, client *kgo.Client, cfg config.Kafka) *diagnosis {
	answer, found := askAny(ctx, client.SeedBrokers(), func(i int, err error) diagnosis { return diagnose(cfg, cfg.Brokers[i], err) })
	if found != nil {
		return found
	}
	if len(answer.Brokers) == 0 {
		return &diagnosis{"brokers", "the cluster has no live broker; start one", connectTimeout}
	}
	var advertised []*kgo.Broker
	for _, broker := range answer.Brokers {
		advertised = append(advertised, client.Broker(int(broker.NodeID)))
	}
	_, found = askAny(ctx, advertised, func(i int, err error) diagnosis {
		d := diagnose(cfg, net.JoinHostPort(answer.Brokers[i].Host, strconv.Itoa(int(answer.Brokers[i].Port))), err)
		d.message += " (the cluster gave that address: see the broker's advertised.listeners)"
		return d
	})
	return found
}

// askAny asks all the brokers at once, and returns the first answer or else the most definite diagnosis.
func askAny(ctx context.Context, brokers []*kgo.Broker, explain func(int, error) diagnosis) (*kmsg.MetadataResponse, *diagnosis) {
	type result struct {
		index  int
		answer *kmsg.MetadataResponse
		err    error
	}
	results := make(chan result, len(brokers))
	for i, broker := range brokers {
		go func() {
			answer, err := metadataRequest([]string{}).RequestWith(ctx, broker)
			results <- result{i, answer, err}
		}()
	}
	var best *diagnosis
	for range brokers {
		r := <-results
		if r.err == nil {
			return r.answer, nil
		}
		if d := explain(r.index, r.err); best == nil || d.patience < best.patience {
			best = &d
		}
	}
	return nil, best
}

func diagnose(cfg config.Kafka, address string, err error) diagnosis {
	definite := func(key, format string, args ...any) diagnosis {
		return diagnosis{key: key, message: address + " " + fmt.Sprintf(format, args...)}
	}
	if credentials, ok := errors.AsType[*credentialsError](err); ok {
		return diagnosis{key: "sasl", message: credentials.Error()}
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return definite("tls", "has a certificate from an unknown authority; set kafka.tls.ca_file to that authority's certificate")
	}
	if name, ok := errors.AsType[x509.HostnameError](err); ok {
		return definite("tls", "has a certificate for another name (%v); use that name, or set kafka.tls.server_name", name)
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return definite("tls", "has an invalid certificate (%v); renew it, or check this machine's clock", invalid.Err)
	}
	// Neither crypto/tls nor kgo gives these three a type.
	switch text := err.Error(); {
	case strings.Contains(text, "remote error: tls:"):
		return definite("tls", "refused the TLS handshake (%v); set kafka.tls.cert_file and key_file to a client certificate that it trusts", err)
	case strings.Contains(text, "tls alert") || strings.Contains(text, "TLS alert"):
		return definite("tls", "speaks TLS; turn kafka.tls on")
	case isAny(err, kerr.SaslAuthenticationFailed) || strings.Contains(text, "OAUTHBEARER authentication failed"):
		return definite("sasl", "refused the %s credentials; check them, and that they were issued for this mechanism", cfg.SASL.Mechanism)
	case isAny(err, kerr.UnsupportedSaslMechanism):
		return definite("sasl.mechanism", "does not offer %s; use one of its sasl.enabled.mechanisms", cfg.SASL.Mechanism)
	case isAny(err, kerr.IllegalSaslState):
		return definite("sasl", "does not use SASL on this port; remove kafka.sasl, or use its SASL port")
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return definite("tls", "does not speak TLS; turn kafka.tls off, or use its TLS port")
	}
	if isAny(err, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE) {
		return diagnosis{"brokers", address + " closed the connection; " + hangUpRemedy(cfg), 2 * time.Second}
	}
	remedy := "check the address, and that the broker is running"
	if dial, ok := errors.AsType[*net.OpError](err); ok {
		err = dial.Err
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer")
		if cfg.TLS.Enabled {
			remedy += "; if that port has no TLS, turn kafka.tls off"
		}
	}
	return diagnosis{"brokers", fmt.Sprintf("cannot reach Kafka at %s (%v); %s", address, err, remedy), connectTimeout}
}

// hangUpRemedy lists the likely causes, since a broker hangs up without a word on a protocol that it does not expect.
func hangUpRemedy(cfg config.Kafka) string {
	var remedies []string
	if !cfg.TLS.Enabled {
		remedies = append(remedies, "if it needs TLS, turn kafka.tls on")
	} else {
		remedies = append(remedies, "if that port has no TLS, turn kafka.tls off")
		if cfg.TLS.CertFile == "" {
			remedies = append(remedies, "if it needs a client certificate, set kafka.tls.cert_file and key_file")
		}
	}
	if cfg.SASL.Mechanism == config.NoSASL {
		remedies = append(remedies, "if it needs a login, set kafka.sasl")
	} else {
		remedies = append(remedies, "otherwise check the credentials in kafka.sasl")
	}
	return strings.Join(remedies, "; ")
}
