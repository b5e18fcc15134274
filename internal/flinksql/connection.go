package flinksql

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"aggsvc/internal/sql"
)

var onlyVariable = regexp.MustCompile(`^\$\{[A-Za-z_]\w*\}$`)

// secret returns a reference to the variable that takes a secret's place.
// A script that already has a reference there keeps it.
func (im *importer) secret(from *option, value, variable string) string {
	if value == "" || onlyVariable.MatchString(value) {
		return value
	}
	if !im.variables[variable] {
		im.drop(from, "the secret in "+from.label(), "it is not copied; set the environment variable "+variable)
	}
	im.variables[variable] = true
	return "${" + variable + "}"
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
}

// addCluster takes the job's one cluster from a table, or checks that it is the same.
func (im *importer) addCluster(t *table) error {
	const servers = "properties.bootstrap.servers"
	job := &im.job.Kafka
	var brokers []string
	for _, broker := range splitList(t.options.take(servers)) {
		brokers = append(brokers, broker[strings.LastIndexByte(broker, '/')+1:]) // Java allows SSL://host:port
	}
	if len(job.Brokers) == 0 {
		job.Brokers = slices.Compact(brokers)
	} else if len(brokers) > 0 && !slices.ContainsFunc(brokers, func(b string) bool { return slices.Contains(job.Brokers, b) }) {
		return sql.Errorf(t.options[servers], "these brokers are not those of the other tables, and a job commits to one cluster; "+
			"name the same brokers, mirroring the topic if need be")
	}
	protocol := strings.ToUpper(t.options.take("properties.security.protocol"))
	if strings.HasSuffix(protocol, "SSL") {
		job.TLS = cmp.Or(job.TLS, tlsOf(t.options))
	}
	if !strings.HasPrefix(protocol, "SASL") {
		return nil
	}
	sasl, err := im.saslOf(t)
	if job.SASL == nil {
		job.SASL = sasl
	} else if !reflect.DeepEqual(job.SASL, sasl) {
		t.options.decline("a job signs in once, as its first table does", saslMechanism, jaasConfig)
	}
	return err
}

// tlsOf returns true, or the settings that name a PEM file of authorities.
func tlsOf(all options) any {
	const storeType, location = "properties.ssl.truststore.type", "properties.ssl.truststore.location"
	if o := all[storeType]; o == nil || !strings.EqualFold(o.Value, "PEM") || all[location] == nil {
		return true
	}
	all.take(storeType)
	return tlsEntry{CAFile: all.take(location)}
}

const (
	saslMechanism = "properties.sasl.mechanism"
	jaasConfig    = "properties.sasl.jaas.config"
)

var jaasOption = regexp.MustCompile(`([\w.-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)

func (im *importer) saslOf(t *table) (*saslEntry, error) {
	jaas := map[string]string{}
	entry := t.options.take(jaasConfig)
	if !strings.Contains(strings.ReplaceAll(entry, `\"`, ""), `"`) { // Flink's manual escapes every quote
		entry = strings.ReplaceAll(entry, `\"`, `"`)
	}
	for _, match := range jaasOption.FindAllStringSubmatch(entry, -1) {
		jaas[match[1]] = match[2] + match[3] + match[4]
	}
	sasl := &saslEntry{Mechanism: strings.ReplaceAll(strings.ToLower(t.options.take(saslMechanism)), "_", "-")}
	switch sasl.Mechanism {
	case "plain", "scram-sha-256", "scram-sha-512":
		sasl.Username = cmp.Or(jaas["username"], "${KAFKA_USERNAME}")
		sasl.Password = cmp.Or(im.secret(t.options[jaasConfig], jaas["password"], "KAFKA_PASSWORD"), "${KAFKA_PASSWORD}")
	case "oauthbearer":
		sasl.TokenURL = cmp.Or(t.options.take("properties.sasl.oauthbearer.token.endpoint.url"), "${KAFKA_TOKEN_URL}")
		sasl.ClientID = cmp.Or(jaas["clientId"], "${KAFKA_CLIENT_ID}")
		sasl.ClientSecret = cmp.Or(im.secret(t.options[jaasConfig], jaas["clientSecret"], "KAFKA_CLIENT_SECRET"), "${KAFKA_CLIENT_SECRET}")
		sasl.Scopes, sasl.Extensions = splitList(jaas["scope"]), map[string]string{}
		for key, value := range jaas {
			if name, ok := strings.CutPrefix(key, "extension_"); ok {
				sasl.Extensions[name] = value
			}
		}
	case "aws-msk-iam":
		t.options.decline("AWS credentials come from the environment", jaasConfig)
	default:
		return nil, sql.Errorf(t, "the table %q needs a '%s' of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM; "+
			"Kerberos is not supported", t.Name, saslMechanism)
	}
	return sasl, nil
}
