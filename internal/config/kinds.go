package config

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"aggsvc/internal/scalar"
	"aggsvc/internal/suggest"
)

// kind is one sort of value: how it is read, and how the manual and editors know it.
type kind[T any] struct {
	label  string
	schema schema
	parse  func(text string) (T, error)
}

func quote(text string) string {
	const most = 60
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "..."
	}
	return strconv.Quote(text)
}

var (
	anyScalar   = schema{"type": []string{"string", "number"}}
	stringsOnly = schema{"type": "string"}
	plainText   = kind[string]{"text", anyScalar, func(text string) (string, error) { return text, nil }}
	secretText  = kind[Secret]{"secret", anyScalar, func(text string) (Secret, error) { return NewSecret(text), nil }}
)

func (d *decoder) path() kind[string] {
	return kind[string]{"path", stringsOnly, func(text string) (string, error) {
		if strings.HasPrefix(text, "~/") {
			return "", errors.New("~ is not expanded here; write ${HOME}")
		}
		if filepath.IsAbs(text) {
			return text, nil
		}
		return filepath.Join(d.folder, text), nil
	}}
}

func (d *decoder) secretFile() kind[Secret] {
	return kind[Secret]{"path", stringsOnly, func(text string) (Secret, error) {
		path, err := d.path().parse(text)
		return SecretFile(path), err
	}}
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

var boolean = kind[bool]{"true or false", schema{"type": "boolean"}, func(text string) (bool, error) {
	value, ok := truths[strings.ToLower(text)]
	if !ok {
		return false, fmt.Errorf("%s is neither true nor false; write one of them", quote(text))
	}
	return value, nil
}}

func integer(low, high int) kind[int] {
	label := fmt.Sprintf("%d to %s", low, humanize.Comma(int64(high)))
	return kind[int]{label, schema{"type": "integer", "minimum": low, "maximum": high}, func(text string) (int, error) {
		n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("%s is not a whole number from %d to %d; write one, in digits only", quote(text), low, high)
		}
		return n, nil
	}}
}

var ratio = kind[float64]{"0 to 1", schema{"type": "number", "minimum": 0, "maximum": 1}, func(text string) (float64, error) {
	share, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(share) || share < 0 || share > 1 {
		return 0, fmt.Errorf("%s is not a number from 0 to 1; write 0.5 for a half", quote(text))
	}
	return share, nil
}}

func oneOf[T ~string](choices ...T) kind[T] {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return kind[T]{strings.Join(names, ", "), schema{"enum": names}, func(text string) (T, error) {
		if i := slices.Index(names, strings.ToLower(text)); i >= 0 {
			return choices[i], nil
		}
		return "", fmt.Errorf("%s is not one of %s%s", quote(text), strings.Join(names, ", "), suggest.Hint(text, names))
	}}
}

var logLevel = func() kind[slog.Level] {
	names := oneOf("debug", "info", "warn", "error")
	return kind[slog.Level]{names.label, names.schema, func(text string) (level slog.Level, err error) {
		if text, err = names.parse(text); err == nil {
			err = level.UnmarshalText([]byte(text))
		}
		return level, err
	}}
}()

var splitChoice = kind[Split]{"auto, true, false", schema{"enum": []any{"auto", true, false}}, func(text string) (Split, error) {
	switch split, err := boolean.parse(text); {
	case strings.EqualFold(text, "auto"):
		return SplitAuto, nil
	case err != nil:
		return 0, fmt.Errorf("%s is not one of auto, true, false; write one of them", quote(text))
	case split:
		return SplitAlways, nil
	}
	return SplitNever, nil
}}

var (
	durationSchema = schema{"type": "string", "pattern": `^(\d+(\.\d+)? *[A-Za-z]+ *)+$`}
	duration       = kind[time.Duration]{"duration", anyOf(durationSchema, schema{"const": 0}), ParseDuration}
)

func durationWithin(low, high time.Duration) kind[time.Duration] {
	span := FormatDuration(low) + " to " + FormatDuration(high)
	return kind[time.Duration]{span, durationSchema, func(text string) (time.Duration, error) {
		d, err := ParseDuration(text)
		if err == nil && (d < low || d > high) {
			err = fmt.Errorf("%s is out of range; give a duration from %s", quote(text), span)
		}
		return d, err
	}}
}

// durationOr reads a duration, or as 0 a word that turns the setting off. A
// written 0 is refused, since it could mean "at once" as well as "never".
func durationOr(word string) kind[time.Duration] {
	choices := anyOf(durationSchema, schema{"enum": []any{word, false}})
	return kind[time.Duration]{"duration or " + word, choices, func(text string) (time.Duration, error) {
		if on, isTruth := truths[strings.ToLower(text)]; isTruth && !on || strings.EqualFold(text, word) {
			return 0, nil
		}
		d, err := ParseDuration(text)
		if err != nil {
			return 0, fmt.Errorf("%w, or %s", err, word)
		}
		if d == 0 {
			return 0, fmt.Errorf("a duration of 0 is ambiguous here; write %s, or at least 1ms", word)
		}
		return d, nil
	}}
}

var sizePattern = regexp.MustCompile(`^\d+(\.\d+)? *[KkMmGgTt][Ii]?[Bb]?$`)

var memorySize = kind[int64]{"size", schema{"type": "string", "pattern": sizePattern.String()}, func(text string) (int64, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || !sizePattern.MatchString(text) || bytes < 1<<20 || bytes > 1<<50 {
		return 0, fmt.Errorf("%s is not a size of 1MiB or more; write a number with its unit, such as 512MiB or 2GiB", quote(text))
	}
	return int64(bytes), nil
}}

const (
	maxTopicLength = 249 // Kafka's
	maxNameLength  = 100 // of an application or a query, which leaves room for both and a suffix
)

var notInTopics = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// kafkaName is a topic's name, or part of one.
func kafkaName(longest int) kind[string] {
	rule := schema{"type": anyScalar["type"], "pattern": `^[A-Za-z0-9._-]+$`, "maxLength": longest}
	return kind[string]{"name", rule, func(text string) (string, error) {
		switch stray := notInTopics.FindString(text); {
		case stray != "":
			return "", fmt.Errorf("%s holds %q, which Kafka does not allow in a name; use only a-z, A-Z, 0-9 and . _ -", quote(text), stray)
		case len(text) > longest:
			return "", fmt.Errorf("%s is %d characters long; shorten it to %d", quote(text), len(text), longest)
		case text == "." || text == "..":
			return "", fmt.Errorf("Kafka does not allow the name %q; choose another", text)
		}
		return text, nil
	}}
}

// address is host:port. One to listen on may leave out the host, and use port 0.
func address(example string, listening bool) kind[string] {
	return kind[string]{"host:port", stringsOnly, func(text string) (string, error) {
		if strings.ContainsAny(text, "/@") {
			return "", fmt.Errorf("an address has no scheme, user or path; write host:port, such as %s", example)
		}
		host, portText, err := net.SplitHostPort(text)
		port, portErr := strconv.ParseUint(portText, 10, 16)
		if err != nil || portErr != nil || strings.ContainsAny(host, " \t,;\"'") || !listening && (host == "" || port == 0) {
			return "", fmt.Errorf("%s is not an address; write host:port, such as %s", quote(text), example)
		}
		return text, nil
	}}
}

// webAddress never quotes its text, which may hold a password.
var webAddress = kind[string]{"URL", schema{"type": "string", "pattern": "^https?://"}, func(text string) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(text, ",http"):
		return "", errors.New("this is not a web address; write one, such as https://host:8081")
	case u.User != nil:
		return "", errors.New("the address holds credentials, which would show in logs; give them under their own keys")
	}
	return text, nil
}}

var timeZone = kind[*time.Location]{"time zone", stringsOnly, func(text string) (*time.Location, error) {
	zone, err := scalar.LoadZone(text)
	switch {
	case errors.Is(err, scalar.ErrMachineZone):
		return nil, fmt.Errorf("%w; name one, such as Europe/Berlin", err)
	case err != nil:
		return nil, fmt.Errorf("%w %s; write an IANA name in its letter case, such as America/New_York, "+
			"or an offset, such as UTC+08:00", err, quote(text))
	}
	return zone, nil
}}

var startWords = map[string]StartKind{"earliest": StartEarliest, "latest": StartLatest}

// start reads times without an offset in the job's zone, which is decoded before the sources.
func (d *decoder) start() kind[Start] {
	words := slices.Sorted(maps.Keys(startWords))
	choices := anyOf(schema{"enum": words}, schema{"type": "string", "pattern": `^\d{4}-\d\d-\d\d`})
	return kind[Start]{"earliest, latest or a time", choices, func(text string) (Start, error) {
		if word, ok := startWords[strings.ToLower(text)]; ok {
			return Start{Kind: word}, nil
		}
		for _, clock := range []string{"", "T15:04", "T15:04:05"} {
			for _, offset := range []string{"", "Z07:00", "Z0700"} {
				if at, err := time.ParseInLocation(time.DateOnly+clock+offset, strings.Replace(text, " ", "T", 1), d.zone()); err == nil {
					return Start{StartAtTime, at}, nil
				}
			}
		}
		return Start{}, fmt.Errorf("%s is not a place to start; write earliest, latest or a time such as 2025-03-04T09:30:00Z", quote(text))
	}}
}

func (d *decoder) zone() *time.Location {
	if d.job.TimeZone == nil { // time_zone is at fault
		return time.UTC
	}
	return d.job.TimeZone
}
