package wait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOutliveEndsAGraceAfterItsParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ctx, release := Outlive(parent, time.Second)
		defer release()
		began := time.Now()
		if !Sleep(ctx, time.Minute) || Sleep(ctx, time.Hour) || time.Since(began) != time.Minute+time.Second {
			t.Errorf("it ended with %v after %v", ctx.Err(), time.Since(began))
		}
	})
}
