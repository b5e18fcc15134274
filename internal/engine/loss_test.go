package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestDamagedStateFolder(t *testing.T) {
	f := newFixture(t, 2, sums+totals)
	for _, pattern := range []string{"*.sst", "MANIFEST-*"} {
		f.generate(130)
		f.run(UntilEnd)
		for _, file := range must(filepath.Glob(filepath.Join(f.stateDir, f.name, "0", "store", pattern))) {
			content := must(os.ReadFile(file))
			for i := 12; i < len(content); i += 50 {
				content[i] ^= 0xff
			}
			f.check(os.WriteFile(file, content, 0o600))
		}
		f.generate(10)
		if restored := f.run(UntilEnd).Totals["totals-1"].RestoredBytes; restored == 0 {
			t.Errorf("damage to %s was not noticed", pattern)
		}
	}
	f.drainAndExpect()
}

func TestLostInput(t *testing.T) {
	// Each case loses events[150:200], if anything, of 250.
	for name, c := range map[string]struct {
		lose    func(*fixture)
		loses   bool
		message string
	}{
		"retention": {func(f *fixture) {
			offsets := kadm.Offsets{}
			offsets.AddOffset(f.input, 0, 200, -1)
			f.check(must(f.admin.DeleteRecords(f.Context(), offsets)).Error())
		}, true, "50 records were deleted unread"},
		"recreated": {func(f *fixture) {
			must(f.admin.DeleteTopic(f.Context(), f.input))
			f.client.PurgeTopicsFromClient(f.input)
			f.createTopic(f.input, 1, nil)
		}, true, "deleted and created again"},
		"expired": {func(f *fixture) {
			must(f.admin.DeleteGroup(f.Context(), f.name))
		}, false, "has expired or was deleted. It was 150"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1, sums+totals)
			f.generate(150)
			f.run(UntilEnd)
			f.generate(50)
			if c.lose(f); c.loses {
				f.sent = f.sent[:150]
			}
			f.generate(50)
			f.start(Options{}).fails(false, c.message, "--accept-data-loss")
			f.check(f.start(Options{Mode: UntilEnd, AcceptDataLoss: true}).wait())
			f.drainAndExpect()
		})
	}
}

// Frames that were merged, and not yet deleted, must not be merged again when their offsets are gone.
func TestStageOffsetsComeBackFromTheChangelog(t *testing.T) {
	f, fake := newFakeFixture(t, 2, sums+totals)
	fake.ControlKey(kmsg.DeleteRecords.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return request.ResponseKind(), nil, true
	})
	f.generate(150)
	f.run(UntilEnd)
	stages := kadm.TopicsSet{}
	for _, topic := range []string{f.name + "-sums-1-repartition", f.name + "-totals-1-repartition"} {
		stages.Add(topic, 0, 1, 2, 3)
		if len(f.read(topic)) == 0 {
			t.Fatal("the frames are gone")
		}
	}
	f.check(must(f.admin.DeleteOffsets(t.Context(), f.name, stages)).Error())
	f.generate(20)
	f.drainAndExpect()
}

func TestDeletedInternalTopicsAreRefused(t *testing.T) {
	f := newFixture(t, 1, sums)
	f.generate(10)
	f.run(UntilEnd)
	must(f.admin.DeleteTopic(t.Context(), f.name+"-sums-1-changelog"))
	f.start(Options{}).fails(false, "-sums-1-changelog", "was deleted", "aggsvc reset")
	must(f.admin.DeleteTopic(t.Context(), f.name+"-control"))
	f.eventually("the deletion", func() bool { return !f.describe().Started })
	f.start(Options{}).fails(false, "-control", "was deleted", "aggsvc reset")
}
