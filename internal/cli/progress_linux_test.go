package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/test/system/rig"
)

// openTerminal returns a pseudo-terminal, and all that has been written to it.
func openTerminal(t *testing.T) (terminal *os.File, screen *rig.Output) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	var number uint32 // zero unlocks it, and then the kernel fills it in
	for _, request := range []uintptr{syscall.TIOCSPTLCK, syscall.TIOCGPTN} {
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, master.Fd(), request, uintptr(unsafe.Pointer(&number))); errno != 0 {
			t.Fatal(errno)
		}
	}
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	screen = &rig.Output{}
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(screen, master) }) // it fails once the terminal is closed
	t.Cleanup(func() { terminal.Close(); reading.Wait(); master.Close() })
	return terminal, screen
}

// holdFetches keeps the broker from answering any fetch of a topic until release.
func holdFetches(t *testing.T, fake *kfake.Cluster, topic string) (release func()) {
	id, released := fake.TopicInfo(topic).TopicID, make(chan struct{})
	fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if slices.ContainsFunc(request.(*kmsg.FetchRequest).Topics, func(f kmsg.FetchRequestTopic) bool { return f.Topic == topic || f.TopicID == id }) {
			fake.SleepControl(func() { <-released })
		}
		return nil, nil, false
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

func TestBarsOnATerminal(t *testing.T) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SleepOutOfOrder())
	must(t, err)
	t.Cleanup(fake.Close)
	c := clusterOn(t, fake.ListenAddrs(), lines(orders)...)
	for _, run := range []struct{ held, bar string }{
		{c.topic, `\rrunning +0% \|`},
		{c.application + "-revenue-1-changelog", `\rrestoring +\d+% \|`},
	} {
		t.Setenv("AGGSVC_RUNTIME__STATE_DIR", t.TempDir())
		release := holdFetches(t, fake, run.held)
		terminal, screen := openTerminal(t)
		_, stop := background(t, "run -c job.yaml --until-end", Streams{Err: terminal})
		await(t, screen, "(?s)"+strings.Repeat(run.bar+".*", 2)) // it is drawn again while it stands still
		release()
		await(t, screen, `[\r\n]done after`) // on a line that the bar has left
		if code := stop(); code != 0 {
			t.Fatalf("exit code %d: %s", code, screen)
		}
	}
}
