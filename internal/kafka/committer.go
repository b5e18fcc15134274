package kafka

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	transactionTimeout = 30 * time.Second
	// abortTimeout is how long a failed Commit spends on ending its transaction, for which readers wait.
	abortTimeout = 2 * time.Second
)

// AnyPartition leaves a Record's partition to the Committer: by its key as the Java client
// would, or, with a nil key, one partition for each topic and commit, taken in turn.
const AnyPartition int32 = -1

// Record is a record to commit. It is stamped with the wall clock.
type Record struct {
	Topic     string
	Partition int32 // or AnyPartition
	Key       []byte
	Value     []byte // nil for a tombstone
	Headers   []byte // in wire form, as in topology.Record
	// Offset is set by a Commit that succeeds.
	Offset int64
}

// Committer writes transactions under one transactional id. One goroutine at a time calls it.
type Committer struct {
	client *Client
	kgo    *kgo.Client
	id     string

	producer producer
	// settled says that the producer's epoch is fit for a new transaction: none is open, and no request of an old one can still arrive.
	settled bool
	topics  map[string]*outTopic
}

type producer struct {
	id    int64
	epoch int16
}

// NewCommitter returns a committer, after a first Settle.
func (c *Client) NewCommitter(ctx context.Context, transactionalID string) (*Committer, error) {
	// The committer must know of every request that is sent twice, so kgo resends none.
	connections, err := c.newConnections(kgo.RequestRetries(0))
	if err != nil {
		return nil, err
	}
	committer := &Committer{client: c, kgo: connections, id: transactionalID, topics: map[string]*outTopic{}}
	if err := committer.Settle(ctx); err != nil {
		committer.Close()
		return nil, err
	}
	return committer, nil
}

// Close frees the committer.
func (c *Committer) Close() { c.kgo.Close() }

// Settle returns once every earlier transaction of this id, from any process, has committed or been aborted for good.
func (c *Committer) Settle(ctx context.Context) (err error) {
	c.settled = false
	if c.producer, err = c.client.newEpoch(ctx, c.kgo, c.id); err != nil {
		return err
	}
	for _, topic := range c.topics {
		for _, partition := range topic.partitions {
			partition.sequence = 0
		}
	}
	c.settled = true
	return nil
}

// newEpoch fences every earlier producer with a transactional id. The broker first ends its open transaction.
func (c *Client) newEpoch(ctx context.Context, via kmsg.Requestor, id string) (p producer, err error) {
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = &id, int32(transactionTimeout.Milliseconds())
	err = c.retry(ctx, "settle earlier transactions", func() error {
		response, err := request.RequestWith(ctx, via)
		if err == nil {
			p, err = producer{response.ProducerID, response.ProducerEpoch}, kerr.ErrorForCode(response.ErrorCode)
		}
		switch {
		case errors.Is(err, kerr.InvalidTransactionTimeout):
			return fatalf("the broker refuses a transaction timeout of %s; raise its transaction.max.timeout.ms", transactionTimeout)
		case isAny(err, kerr.ProducerFenced, kerr.InvalidProducerEpoch):
			return errors.New("another process is settling the same transactional id")
		}
		return needing(err, onTransactionalID(id))
	})
	return p, err
}

// Commit writes the records, in order within each partition, and the group's positions in one transaction.
// Either may be empty, but only positions let the group refuse a member that has been replaced. It returns nil when
// the transaction has committed, a *CommitError when it has not or may not have (at the latest after about the
// transaction timeout of 30 s), or a *FatalError. It changes only the records' Offset, and keeps none of their bytes.
func (c *Committer) Commit(ctx context.Context, generation *Generation, records []Record, positions Commits) error {
	if len(records) == 0 && len(positions) == 0 {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	aborted := true
	err := c.write(limited, generation, records, positions)
	if err == nil {
		if aborted, err = c.end(limited); err == nil {
			return nil
		}
	}
	c.abandon(ctx)
	if IsFatal(err) {
		return err
	}
	stale := isAny(err, kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.FencedInstanceID, kerr.RebalanceInProgress, kerr.GroupIDNotFound)
	return &CommitError{Aborted: aborted, Stale: stale, Err: err}
}

// abandon ends a failed transaction now, if the cluster answers. Otherwise the next call does.
func (c *Committer) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = c.Settle(ctx)
}

// write does all of a transaction but its end.
func (c *Committer) write(ctx context.Context, generation *Generation, records []Record, positions Commits) error {
	if !c.settled {
		if err := c.Settle(ctx); err != nil {
			return err
		}
	}
	partitions, err := c.distribute(ctx, records)
	if err == nil {
		err = c.addPartitions(ctx, partitions)
	}
	if err != nil {
		return err
	}
	produced := make(chan error, 1)
	go func() { produced <- c.produce(ctx, records, partitions) }()
	return graver(c.commitPositions(ctx, generation, positions), <-produced)
}

// graver returns the first error, unless only the second is fatal.
func graver(a, b error) error {
	if IsFatal(b) && !IsFatal(a) {
		return b
	}
	return cmp.Or(a, b)
}

func (c *Committer) addPartitions(ctx context.Context, partitions []*outPartition) error {
	if len(partitions) == 0 {
		return nil
	}
	var names []TopicPartition
	for _, p := range partitions {
		names = append(names, p.TopicPartition)
	}
	return c.client.persist(ctx, "begin a transaction", func() error {
		request := kmsg.NewPtrAddPartitionsToTxnRequest()
		request.TransactionalID, request.ProducerID, request.ProducerEpoch = c.id, c.producer.id, c.producer.epoch
		for topic, numbers := range byTopic(names) {
			request.Topics = append(request.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: topic, Partitions: numbers})
		}
		response, err := request.RequestWith(ctx, c.kgo)
		if err != nil {
			return needing(err, onTransactionalID(c.id))
		}
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode != 0 && p.ErrorCode != kerr.OperationNotAttempted.Code {
					err := needing(kerr.ErrorForCode(p.ErrorCode), onTopic("Write", topic.Topic), onTransactionalID(c.id))
					return c.relocate(ctx, topic.Topic, err)
				}
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
		return cmp.Or(err, kerr.ErrorForCode(response.ErrorCode))
	})
}

// end commits the transaction. With an error, it says whether the transaction is sure not to commit.
func (c *Committer) end(ctx context.Context) (aborted bool, err error) {
	request := kmsg.NewPtrEndTxnRequest()
	request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Commit = c.id, c.producer.id, c.producer.epoch, true
	inDoubt := false
	err = c.client.persist(ctx, "end a transaction", func() error {
		response, err := request.RequestWith(ctx, c.kgo)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		inDoubt = inDoubt || err != nil && !isAny(err, kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState)
		return needing(err, onTransactionalID(c.id))
	})
	// A copy of the request that is still on its way would commit half of the next transaction, unless that has a new epoch.
	c.settled = !inDoubt
	return !inDoubt, err
}
