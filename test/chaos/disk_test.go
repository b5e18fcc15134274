//go:build realkafka && linux

package chaos

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"aggsvc/test/system/rig"
)

// The files of a store.
const (
	sstables  = "*.sst"
	manifests = "MANIFEST-*"
)

func (w *world) storeFiles(p *pod, pattern string) []string {
	files, err := filepath.Glob(filepath.Join(p.stateDir, "chaos", "*", "store", pattern))
	rig.Check(w, err)
	return files
}

// podWithFiles returns a pod that has saved state to its disk.
func (w *world) podWithFiles() (found *pod) {
	rig.Until(w, func() error {
		found = w.anyPod()
		return rig.Unless(len(w.storeFiles(found, sstables)) > 0, "%s holds no sstable", found.stateDir)
	})
	w.settle()
	return found
}

// awaitFullRestore waits until a task has been rebuilt from the start of its changelog.
func (w *world) awaitFullRestore(p *pod) {
	w.Helper()
	w.awaitLog(p, 0, " from=0 ")
}

func (w *world) deleteWhileStopped() {
	victim := w.podWithFiles()
	w.crash(victim)
	rig.Check(w, os.RemoveAll(victim.stateDir))
	victim.start()
	w.awaitFullRestore(victim)
}

func (w *world) deleteWhileRunning() {
	victim := w.podWithFiles()
	process := victim.process()
	logged := len(process.Log())
	rig.Until(w, func() error { return os.RemoveAll(victim.stateDir) }) // it may be writing a file
	// If a read finds the files gone, it restores by itself. If a write does, it exits.
	rig.Until(w, func() error {
		since := process.Log()[logged:]
		if next := victim.process(); next != process {
			since = next.Log()
		}
		return rig.Unless(strings.Contains(since, " from=0 "), "the instance has not restored:\n%s", since)
	})
}

func (w *world) awaitRestart(p *pod, old *rig.Process) {
	w.Helper()
	rig.Until(w, func() error { return rig.Unless(p.process() != old, "the instance has not noticed:\n%s", old.Log()) })
}

func (w *world) corruptWhileStopped(pattern string) {
	victim := w.anyPod()
	w.terminate(victim)
	w.flipBytes(victim, pattern)
	victim.start()
	w.awaitFullRestore(victim)
}

// corruptWhileRunning lets the instance commit on top of the damage. It works from memory, so a crash then
// makes it read the files, unless it has found the damage by itself.
func (w *world) corruptWhileRunning(pattern string) {
	victim := w.podWithFiles()
	logged := len(victim.process().Log())
	w.flipBytes(victim, pattern)
	w.settle()
	w.crash(victim)
	noticed := strings.Contains(victim.process().Log()[logged:], "cannot be trusted")
	victim.start()
	if !noticed {
		w.awaitFullRestore(victim)
	}
}

// flipBytes inverts, in place, about one byte in 64 of the first half of each file. An sstable keeps its footer.
func (w *world) flipBytes(p *pod, pattern string) {
	flipped := 0
	for _, name := range w.storeFiles(p, pattern) {
		content, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) { // compacted away
			continue
		}
		rig.Check(w, err)
		content = content[:len(content)/2]
		for at := w.random.IntN(16); at < len(content); at += 64 {
			content[at] ^= 0xff
			flipped++
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
		rig.Check(w, err)
		_, err = file.Write(content)
		rig.Check(w, errors.Join(err, file.Close()))
	}
	if flipped == 0 {
		w.Fatalf("%s holds no %s to corrupt", p.stateDir, pattern)
	}
}

// fillDisk adds a pod on a small disk, and fills that until the instance has failed.
func (w *world) fillDisk() {
	victim := w.newPod()
	rig.Check(w, os.MkdirAll(victim.stateDir, 0o700))
	if err := syscall.Mount("tmpfs", victim.stateDir, "tmpfs", 0, "size=32m"); err != nil {
		w.Fatalf("mount a small disk: %v; run as root", err)
	}
	defer func() { rig.Check(w, syscall.Unmount(victim.stateDir, syscall.MNT_DETACH)) }()
	victim.start()
	w.settle()
	process, ballast := victim.process(), filepath.Join(victim.stateDir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 33<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		w.Fatalf("filling the disk gave %v", err)
	}
	w.awaitRestart(victim, process)
	if why := process.LastWords(); !strings.Contains(why, "no space left") {
		w.Errorf("on a full disk the instance said: %s", why)
	}
	rig.Check(w, os.Remove(ballast))
	w.settle()
	w.terminate(victim)
	w.forget(victim)
}
