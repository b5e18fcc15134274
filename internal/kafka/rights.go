package kafka

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// right is an ACL that a request needs.
type right struct {
	denial              *kerr.Error
	operation, resource string
	name                string
}

func onTopic(operation, topic string) right {
	return right{kerr.TopicAuthorizationFailed, operation, "Topic", topic}
}

func onGroup(operation, group string) right {
	return right{kerr.GroupAuthorizationFailed, operation, "Group", group}
}

func onTransactionalID(id string) right {
	return right{kerr.TransactionalIDAuthorizationFailed, "Write", "TransactionalId", id}
}

// needing turns the denial of one of the rights into a *FatalError that names it, and returns any other err as it is.
func needing(err error, rights ...right) error {
	for _, r := range rights {
		if errors.Is(err, r.denial) && !IsFatal(err) {
			acl := fmt.Sprintf("%s on %s %q", r.operation, r.resource, r.name)
			return &FatalError{acl, fmt.Errorf("not authorized: grant %s to this job's Kafka user%s", acl, r.advice())}
		}
	}
	return err
}

// advice is for the rights that would not be enough if they were granted as the broker names them.
func (r right) advice() string {
	switch {
	case r.operation == "Describe":
		return "; it comes with Read or Write, and `aggsvc explain --provision` says which of them the job needs"
	case r.resource == "TransactionalId":
		return "; each instance has its own id, so grant it on the prefix that `aggsvc explain --provision` prints"
	}
	return ""
}
