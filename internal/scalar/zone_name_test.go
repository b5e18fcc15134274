package scalar

import (
	"errors"
	"testing"
	"time"
)

func TestLoadZone(t *testing.T) {
	for name, minutes := range map[string]int{
		"utc": 0, "Z": 0, "GMT": 0, "+2": 120, "-02:30": -150, "gmt+0530": 330, "UTC+18": 1080, "Asia/Tokyo": 540,
	} {
		zone, err := LoadZone(name)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if _, seconds := time.Unix(0, 0).In(zone).Zone(); seconds != 60*minutes {
			t.Errorf("%s is %d seconds east", name, seconds)
		}
	}
	for name, want := range map[string]error{
		"": ErrUnknownZone, "+19": ErrUnknownZone, "+2:60": ErrUnknownZone, "Asia/Nowhere": ErrUnknownZone,
		"Local": ErrMachineZone, "localtime": ErrMachineZone, "./localtime": ErrMachineZone,
	} {
		if _, err := LoadZone(name); !errors.Is(err, want) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}
