package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"aggsvc/internal/engine/report"
	"aggsvc/test/broker"
)

// Build compiles aggsvc into dir and returns its path.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "aggsvc")
	if output, err := exec.Command("go", "build", "-o", binary, "aggsvc/cmd/aggsvc").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build aggsvc: %w\n%s", err, output)
	}
	return binary, nil
}

// Process is one `aggsvc run`.
type Process struct {
	command *exec.Cmd
	logFile string
	done    chan struct{}
}

// Run starts an instance of the job on a state folder. Its log is a new file beside the job.
func Run(binary, jobFile, stateDir string, flags ...string) (*Process, error) {
	log, err := os.CreateTemp(filepath.Dir(jobFile), filepath.Base(stateDir)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(binary, append([]string{"run", "-c", jobFile}, flags...)...)
	command.Env = append(os.Environ(), "AGGSVC_RUNTIME__STATE_DIR="+stateDir, "AGGSVC_HTTP__LISTEN=127.0.0.1:0", "AGGSVC_LOG__LEVEL=debug")
	command.Stdout, command.Stderr = log, log
	broker.EndWithParent(command)
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, logFile: log.Name(), done: make(chan struct{})}
	go func() {
		_ = command.Wait() // Wait tells how it ended
		close(p.done)
	}()
	return p, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Kill ends the process with SIGKILL and waits for that.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the end of the process, and tells how it ended.
func (p *Process) Wait() *os.ProcessState {
	<-p.done
	return p.command.ProcessState
}

// AwaitExit fails the test unless the process ends with that exit code.
func (p *Process) AwaitExit(t testing.TB, code int) {
	t.Helper()
	Until(t, func() error { return Unless(p.Ended(), "aggsvc still runs:\n%s", p.Log()) })
	if p.Wait().ExitCode() != code {
		t.Fatalf("aggsvc ended with %v, want exit code %d:\n%s", p.Wait(), code, p.Log())
	}
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// LastWords returns the last line that the process has printed.
func (p *Process) LastWords() string {
	log := strings.TrimSpace(p.Log())
	return log[strings.LastIndexByte(log, '\n')+1:]
}

var (
	pageAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	web         = &http.Client{Timeout: 10 * time.Second}
)

// Status asks the instance what it is doing.
func (p *Process) Status() (report.Snapshot, error) {
	var status struct{ Instance report.Snapshot }
	address := pageAddress.FindString(p.Log())
	if address == "" || p.Ended() {
		return status.Instance, fmt.Errorf("aggsvc serves no status:\n%s", p.Log())
	}
	response, err := web.Get(address + "/api/status")
	if err != nil {
		return status.Instance, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&status)
	return status.Instance, err
}

// Await returns the first status of which the condition holds.
func (p *Process) Await(t testing.TB, what string, holds func(report.Snapshot) bool) (status report.Snapshot) {
	t.Helper()
	Until(t, func() (err error) {
		if p.Ended() {
			t.Fatalf("aggsvc ended before %s:\n%s", what, p.Log())
		}
		if status, err = p.Status(); err != nil {
			return err
		}
		return Unless(holds(status), "no sign of %s in %+v\n%s", what, status.Totals, p.Log())
	})
	return status
}

// StateBytes returns how much committed state the instance's tasks hold.
func StateBytes(status report.Snapshot) (total int64) {
	for _, task := range status.Tasks {
		if task.Kind == report.StageTask && task.Progress != nil {
			total += task.Progress.StateBytes
		}
	}
	return total
}

// FolderBytes returns the size of the files under a folder, which an instance may be changing.
func FolderBytes(folder string) (total int64) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			total += FolderBytes(filepath.Join(folder, entry.Name()))
		} else if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}
