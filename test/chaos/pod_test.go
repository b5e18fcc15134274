//go:build realkafka && linux

package chaos

import (
	"sync"
	"syscall"
	"time"

	"aggsvc/test/system/rig"
)

const restartDelay = 200 * time.Millisecond

// pod keeps one instance running on one state folder, as Kubernetes would.
type pod struct {
	stateDir string
	launch   func() (*rig.Process, error)
	// exited hears of each end that the test did not ask for.
	exited func(*rig.Process)
	failed func(...any)

	mutex      sync.Mutex
	current    *rig.Process
	wanted     bool
	supervisor sync.WaitGroup
}

func (p *pod) process() *rig.Process {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.current
}

func (p *pod) start() {
	p.wanted = true
	process := p.respawn()
	p.supervisor.Go(func() {
		for ; process != nil; process = p.respawn() {
			process.Wait()
			if !p.isWanted() {
				return
			}
			p.exited(process)
			time.Sleep(restartDelay)
		}
	})
}

func (p *pod) isWanted() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.wanted
}

// respawn returns nil once the pod is no longer wanted.
func (p *pod) respawn() *rig.Process {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.wanted {
		return nil
	}
	process, err := p.launch()
	if err != nil {
		p.failed(err)
		return nil
	}
	p.current = process
	return process
}

// stop signals the instance, waits for its end, and leaves it down.
func (p *pod) stop(signal syscall.Signal) *rig.Process {
	p.mutex.Lock()
	p.wanted = false
	process := p.current
	p.mutex.Unlock()
	process.Signal(signal)
	p.supervisor.Wait()
	return process
}
