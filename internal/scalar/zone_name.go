package scalar

import (
	"errors"
	"path"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // zones must work in a container that has no zone files
)

// The errors of LoadZone.
var (
	ErrUnknownZone = errors.New("unknown time zone")
	ErrMachineZone = errors.New("the machine's own zone would make results depend on where the job runs")
)

var fixedZone = regexp.MustCompile(`^(?i:UTC|GMT)?([+-])(0?\d|1[0-8])(?::?([0-5]\d))?$`)

// LoadZone reads an IANA name, or an offset such as +02:00 or GMT+2.
func LoadZone(name string) (*time.Location, error) {
	if offset := fixedZone.FindStringSubmatch(name); offset != nil {
		east, err := time.ParseDuration(offset[1] + offset[2] + "h0" + offset[3] + "m")
		return time.FixedZone(name, int(east.Seconds())), err
	}
	switch {
	case strings.EqualFold(name, "UTC") || strings.EqualFold(name, "Z"):
		return time.UTC, nil
	case strings.EqualFold(name, "Local") || path.Base(name) == "localtime": // to package time, and among the zone files
		return nil, ErrMachineZone
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, ErrUnknownZone
	}
	return zone, nil
}
