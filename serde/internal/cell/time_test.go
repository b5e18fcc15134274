package cell

import (
	"strings"
	"testing"

	"aggsvc/column"
)

func TestEpochNumberInAnotherUnitIsRefused(t *testing.T) {
	const seconds = 1_714_557_600
	for own, precision := range unitPrecisions {
		record, err := NewRecord([]column.Field{{Name: "ts", Type: column.TimestampLTZOf(precision)}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		c := record.Children[0]
		for unit, name := range unitNames {
			v := column.NewVector(c.Type)
			err := new(Row).Int(c, v, seconds*unit)
			if unit == own && (err != nil || v.Ints[0] != seconds*1e3*c.Type.TicksPerMilli()) ||
				unit != own && (err == nil || !strings.Contains(err.Error(), "looks like epoch "+name)) {
				t.Errorf("epoch %s as %s: %v, %v", name, c.Type, v.Ints, err)
			}
		}
	}
}
