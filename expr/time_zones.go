package expr

import (
	"cmp"
	"fmt"
	"time"

	"aggsvc/internal/scalar"
)

func loadZone(name string) (*time.Location, error) {
	zone, err := scalar.LoadZone(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %q; write a name such as 'Europe/Paris' or an offset such as '+02:00'", shorten(name, 80))
	}
	return zone, nil
}

// zoneCache spares reading a zone's rules for each row.
type zoneCache map[string]*time.Location

func (cache zoneCache) load(name []byte) (*time.Location, error) {
	if zone, ok := cache[string(name)]; ok {
		return zone, nil
	}
	zone, err := loadZone(string(name))
	if err == nil && len(cache) < 1000 {
		cache[string(name)] = zone
	}
	return zone, err
}

func bindConvertZone(b Binder, args []*Expr) (Binding, error) {
	for _, arg := range args[min(1, len(args)):] {
		if name, ok := arg.constantText(); ok {
			if _, err := loadZone(name); err != nil {
				return Binding{}, err
			}
		}
	}
	return threeTexts.runs(stringType, func() Kernel {
		zones := zoneCache{}
		return PerRow(func(c *Call, row int) error {
			from, fromErr := zones.load(c.text(1, row))
			to, toErr := zones.load(c.text(2, row))
			if err := cmp.Or(fromErr, toErr); err != nil {
				return err
			}
			ms, ok := parseTemporal(c.text(0, row), &instantType, from)
			if !ok {
				return c.putNull()
			}
			return c.putData(scalar.AppendDateTime(c.Out.Data, scalar.ToLocal(scalar.FloorDiv(ms, 1e3), to), 0, 0))
		})
	})(b, args)
}
