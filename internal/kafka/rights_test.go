package kafka

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/internal/config"
	"aggsvc/topology"
)

// checkRights grants a restricted user one ACL after another, each when an error names it, and returns them in order.
func checkRights(admin, user *rig, principal string) (granted []string) {
	admin.Helper()
	until := func(try func() error) {
		admin.Helper()
		admin.eventually("the rights suffice", func() bool {
			err := try()
			fatal, _ := errors.AsType[*FatalError](err)
			if err != nil && (fatal == nil || fatal.ACL == "") {
				admin.Fatalf("after %q: %v", granted, err)
			}
			if err != nil && (len(granted) == 0 || granted[len(granted)-1] != fatal.ACL) {
				admin.grant(principal, fatal.ACL)
				granted = append(granted, fatal.ACL)
			}
			return err == nil
		})
	}
	ctx, first := user.ctx, TopicPartition{"in", 0}
	admin.ok(admin.CreateTopics(ctx, TopicSpec{Name: "in", Partitions: 1}))
	admin.put("in", "a")
	var generation *Generation
	var c *Committer
	until(func() error { return second(user.Topics(ctx, "in", "out")) })
	until(func() error { return user.CreateTopics(ctx, TopicSpec{Name: "out", Partitions: 1}) })
	until(func() error { return second(user.TopicConfigs(ctx, "out")) })
	until(func() error { return second(user.StableCommits(ctx, "app", []TopicPartition{first})) })
	m := user.member("app", "a")
	until(func() (err error) { generation, err = m.Join(ctx, []string{"in"}, nil, dealOut); return err })
	until(func() error {
		return user.fetcher(0).Read(ctx, "in", 0, Earliest, 1, func([]topology.Record) error { return nil })
	})
	until(func() (err error) { c, err = user.NewCommitter(ctx, "app-a"); return err })
	defer c.Close()
	until(func() error { return c.Commit(ctx, generation, toPartition0("out", "a"), Commits{first: {Offset: 1}}) })
	until(func() error { return user.Put(ctx, TopicPartition{"out", 0}, nil, nil) })
	user.leaveOpen(c, "out", "b")
	user.equal(must(user.Fence(ctx, []string{"app-a"})), []string{"app-a"})
	until(func() error { return user.DeleteRecords(ctx, Offsets{{"out", 0}: 1}) })
	until(func() error { return m.Leave(ctx) })
	until(func() error { return user.DeleteGroup(ctx, "app") })
	until(func() error { return user.DeleteTopics(ctx, "out") })
	slices.Sort(granted)
	return slices.Compact(granted)
}

var neededRights = []string{
	`Create on Topic "out"`, `Delete on Group "app"`, `Delete on Topic "out"`, `Describe on Group "app"`, `Describe on Topic "in"`,
	`Describe on Topic "out"`, `DescribeConfigs on Topic "out"`, `Read on Group "app"`, `Read on Topic "in"`, `Write on Topic "out"`,
	`Write on TransactionalId "app-a"`,
}

func second[T any](_ T, err error) error { return err }

func (r *rig) grant(principal, acl string) {
	var operation, resource, name string
	must(fmt.Sscanf(acl, "%s on %s %q", &operation, &resource, &name))
	request := kmsg.NewPtrCreateACLsRequest()
	request.Creations = []kmsg.CreateACLsRequestCreation{{
		ResourceType: must(kmsg.ParseACLResourceType(resource)), ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: principal, Host: "*", Operation: must(kmsg.ParseACLOperation(operation)), PermissionType: kmsg.ACLPermissionTypeAllow,
	}}
	r.ok(kerr.ErrorForCode(must(request.RequestWith(r.ctx, r.kgo)).Results[0].ErrorCode))
}

func TestErrorsNameTheMissingACL(t *testing.T) {
	t.Parallel()
	seeds := startFake(t, kfake.EnableSASL(), kfake.EnableACLs(), kfake.Superuser("PLAIN", "admin", password), kfake.User("PLAIN", "user", password)).ListenAddrs()
	root := login(config.Plain, password)
	root.Username = "admin"
	admin, user := rigOn(t, config.Kafka{Brokers: seeds, SASL: root}), rigOn(t, config.Kafka{Brokers: seeds, SASL: login(config.Plain, password)})
	admin.equal(checkRights(admin, user, "User:user"), neededRights)
}
