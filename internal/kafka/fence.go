package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Fence aborts the open transactions of the given transactional ids, so that readers need not
// wait for their timeout. It returns the ids that had one.
func (c *Client) Fence(ctx context.Context, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	open, err := c.openTransactions(ctx)
	if err != nil {
		return nil, err
	}
	var fenced []string
	for _, id := range open {
		if slices.Contains(ids, id) {
			if _, err := c.newEpoch(ctx, c.kgo, id); err != nil {
				return fenced, err
			}
			fenced = append(fenced, id)
		}
	}
	return fenced, nil
}

// openTransactions lists the ids that the client may describe. Brokers before Kafka 3.0 cannot list any.
func (c *Client) openTransactions(ctx context.Context) (ids []string, err error) {
	err = c.retry(ctx, "list open transactions", func() error {
		versions, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, c.kgo)
		if err != nil || !slices.ContainsFunc(versions.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool { return k.ApiKey == kmsg.ListTransactions.Int16() }) {
			return err
		}
		request := kmsg.NewPtrListTransactionsRequest()
		request.StateFilters = []string{"Ongoing"}
		response, err := request.RequestWith(ctx, c.kgo)
		if err != nil {
			return err
		}
		ids = nil
		for _, transaction := range response.TransactionStates {
			ids = append(ids, transaction.TransactionalID)
		}
		return kerr.ErrorForCode(response.ErrorCode)
	})
	slices.Sort(ids)
	return ids, err
}
