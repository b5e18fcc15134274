package flinksql

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"aggsvc/internal/sql"
)

// addRegistry takes the job's one schema registry from the options of a format.
func (im *importer) addRegistry(t *table, prefix string) error {
	find := func(name string) []string { return []string{prefix + name, prefix + "schema-registry." + name} }
	address := t.options.take(find("url")...)
	from := t.options.find(find("url")...)
	if address == "" {
		return sql.Errorf(t, "the table %q has no '%surl'; add it", t.Name, prefix)
	}
	address, userInfo := firstAddress(address)
	job := &im.job.Registry
	if job.URL != "" && strings.TrimRight(job.URL, "/") != strings.TrimRight(address, "/") {
		return sql.Errorf(from, "this schema registry is not that of the other tables, and a job has one; name the same one")
	}
	auth := im.registryAuthOf(t, prefix, from, userInfo)
	job.URL, job.Auth = address, cmp.Or(job.Auth, auth)
	if auth != (registryAuth{}) && auth != job.Auth {
		im.drop(from, "the registry credentials of "+t.Name, "a job signs in to the registry once, as its first table does")
	}
	return nil
}

var nextAddress = regexp.MustCompile(`,\s*https?://`)

// firstAddress returns the first of a list of addresses, and the credentials that were in it. It does not use
// url.Parse, which fails at a ${NAME}, and takes a password with a slash for a path.
func firstAddress(list string) (address, userInfo string) {
	address = nextAddress.Split(list, 2)[0]
	end := strings.LastIndexByte(address, '@')
	if end < 0 {
		return address, ""
	}
	start := 0
	if scheme, _, ok := strings.Cut(address[:end], "://"); ok {
		start = len(scheme + "://")
	}
	userInfo = address[start:end]
	if user, password, ok := strings.Cut(userInfo, ":"); ok {
		if plain, err := url.PathUnescape(user); err == nil {
			userInfo = plain + ":" + password
		}
	}
	return address[:start] + address[end+1:], userInfo
}

// registryAuthOf prefers the format's own option to the userInfo that was in the address.
func (im *importer) registryAuthOf(t *table, prefix string, from *option, userInfo string) (auth registryAuth) {
	t.options.take(prefix + "basic-auth.credentials-source")
	t.options.take(prefix + "bearer-auth.credentials-source")
	if o := t.options[prefix+"basic-auth.user-info"]; o != nil {
		from, userInfo = o, t.options.take(o.Key)
	}
	if user, password, ok := strings.Cut(userInfo, ":"); ok {
		auth.Username, auth.Password = user, im.secret(from, password, "SCHEMA_REGISTRY_PASSWORD")
	} else if userInfo != "" {
		auth.Username, auth.Password = "${SCHEMA_REGISTRY_USERNAME}", "${SCHEMA_REGISTRY_PASSWORD}"
		im.drop(from, "the secret in "+from.label(), "it is not copied; set SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD")
	} else if o := t.options[prefix+"bearer-auth.token"]; o != nil {
		auth.Token = im.secret(o, t.options.take(o.Key), "SCHEMA_REGISTRY_TOKEN")
	}
	return auth
}
