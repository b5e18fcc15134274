package topology

// need is what some part of a task wants of the next commit.
type need struct {
	urgency Urgency
	// bytes are records ready to be produced, and held those of partials still being aggregated.
	bytes, held int
}

// How many times BucketBytes a task gathers before it needs a commit. Holding more partials saves work; holding more records does not.
const (
	maxReadyBuckets = 3
	maxHeldBuckets  = 16
)

func (n *need) add(other need) {
	n.urgency, n.bytes, n.held = max(n.urgency, other.urgency), n.bytes+other.bytes, n.held+other.held
}

// settle applies the rules that hold for a whole task.
func (n need) settle(d *Deployment, caughtUp bool) need {
	switch {
	case n.bytes >= maxReadyBuckets*d.BucketBytes || n.held >= maxHeldBuckets*d.BucketBytes:
		n.urgency = Full
	case n.urgency == Urgent && !caughtUp:
		n.urgency = Dirty
	}
	return n
}
