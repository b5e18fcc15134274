package engine

// budget divides runtime.memory. The rest is for the commit in flight, and is the garbage collector's room.
type budget struct {
	fetched, pending, store, cached, bucket int64
}

func newBudget(memory int64) budget {
	return budget{
		fetched: min(memory/10, 16<<20),
		pending: memory / 10,
		store:   min(memory/32, 256<<20),
		cached:  memory * 35 / 100,
		bucket:  min(max(memory/512, 128<<10), 1<<20),
	}
}

func (in *instance) pendingBytes() (bytes int64) {
	for _, t := range in.tasks {
		bytes += int64(t.status.Pending)
	}
	return bytes
}

// cacheUse is how the stage tasks use their share of memory.
type cacheUse struct {
	limit, used, tasks int
}

func (in *instance) cacheUse() cacheUse {
	use := cacheUse{limit: int(in.budget.cached)}
	for _, t := range in.tasks {
		if t.unit.stage != nil {
			use.used, use.tasks = use.used+t.status.Cached, use.tasks+1
		}
	}
	return use
}

// allowance is an even share, or more while the others leave some. Those above an even share give back what is overdrawn.
func (c cacheUse) allowance(t *task) int {
	return max(c.limit/max(c.tasks, 1), t.status.Cached+(c.limit-c.used)/2)
}
