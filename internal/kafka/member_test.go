package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/test/broker"
)

func TestMembersJoinAndLeave(t *testing.T) {
	for name, instances := range map[string][2]string{"static": {"a", "b"}, "dynamic": {}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			topic, group := r.topic(2), broker.UniqueName(t)
			r.equal(must(r.DescribeGroup(r.ctx, group)), GroupInfo{State: "Dead"})
			a, b := r.member(group, instances[0]), r.another().member(group, instances[1])
			alone := r.join(a, topic, "A")
			r.equal([]any{alone.Partitions, alone.Continuous}, []any{[]TopicPartition{{topic, 0}}, false})

			joining := r.joinLater(b, topic, "B")
			r.await(alone, Rebalance)
			r.ok(r.committer().Commit(r.ctx, alone, nil, Commits{{topic, 0}: {Offset: 1}}))
			ga, gb := r.join(a, topic, "A"), <-joining
			r.equal([]any{ga.Continuous, gb.Continuous, string(ga.UserData), string(gb.UserData)}, []any{true, false, "A", "B"})
			r.equal(ga.Partitions[0].Partition+gb.Partitions[0].Partition, 1)

			joining = r.joinLater(b, topic, "changed")
			r.await(ga, Rebalance)
			ga, gb = r.join(a, topic, "A"), <-joining
			info := must(r.DescribeGroup(r.ctx, group))
			r.equal([]any{info.State, len(info.Members)}, []any{"Stable", 2})
			described := info.Members[gb.Partitions[0].Partition]
			r.equal([]any{described.InstanceID, string(described.UserData), described.Assignment}, []any{instances[1], "changed", gb.Assignment})
			r.equal(IsFatal(r.DeleteGroup(r.ctx, group)), true)

			r.ok(b.Leave(r.ctx))
			r.equal(len(must(r.DescribeGroup(r.ctx, group)).Members), 1)
			r.await(ga, Rebalance)
			r.equal(r.join(a, topic, "A").Continuous, true)
			r.ok(a.Leave(r.ctx))
			r.ok(r.DeleteGroup(r.ctx, group))
			r.ok(r.DeleteGroup(r.ctx, group))
			r.equal(len(must(r.LatestCommits(r.ctx, group))), 0)
		})
	}
}

func TestUnansweredJoinIsSentAgain(t *testing.T) {
	r, fake := newFakeRig(t, kfake.GroupMinSessionTimeout(time.Millisecond))
	var lost atomic.Bool
	fake.ControlKey(kmsg.JoinGroup.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		lost.Store(true)
		return nil, nil, true
	})
	m := r.NewMember(MemberConfig{Group: "g", InstanceID: "a", SessionTimeout: time.Second, RebalanceTimeout: time.Hour})
	defer m.Close()
	r.equal([]any{string(r.join(m, r.topic(1), "A").UserData), lost.Load()}, []any{"A", true})
}

func TestStaticMemberReturns(t *testing.T) {
	for _, returning := range []string{"leader", "follower"} {
		t.Run(returning, func(t *testing.T) {
			r := newRig(t)
			topic, group := r.topic(2), broker.UniqueName(t)
			members := map[string]*Member{"leader": r.member(group, "leader"), "follower": r.another().member(group, "follower")}
			first := r.join(members["leader"], topic, "old")
			joining := r.joinLater(members["follower"], topic, "old")
			r.await(first, Rebalance)
			generations := map[string]*Generation{"leader": r.join(members["leader"], topic, "old"), "follower": <-joining}
			staying := map[string]string{"leader": "follower", "follower": "leader"}[returning]
			defer r.keepJoining(members[staying], generations[staying], topic)()

			old, same := generations[returning], r.join(r.another().member(group, returning), topic, "old")
			r.equal([]any{same.Assignment, same.Continuous}, []any{old.Assignment, false})
			if broker.IsReal() { // kfake rebalances for a returning leader
				r.equal(same.Number, old.Number)
			}
			for event := range old.Events {
				if event == Lost {
					break
				}
			}
			_, err := members[returning].Join(r.ctx, []string{topic}, nil, dealOut)
			r.equal(errors.Is(err, ErrFenced) && IsFatal(err), true)

			changed := r.join(r.another().member(group, returning), topic, "new")
			r.equal([]any{string(changed.UserData), changed.Number > same.Number}, []any{"new", true})
		})
	}
}

func TestAssignerErrorEndsJoin(t *testing.T) {
	r, refusal := newRig(t), errors.New("no")
	_, err := r.member(broker.UniqueName(t), "a").Join(r.ctx, []string{"t"}, nil, func(context.Context, []MemberInfo) (map[string]Assignment, error) {
		return nil, refusal
	})
	r.equal(errors.Is(err, refusal), true)
}

func TestSlowAssignerKeepsItsPlace(t *testing.T) {
	r, calls := newRig(t), 0
	m := r.NewMember(MemberConfig{Group: broker.UniqueName(t), SessionTimeout: 2 * time.Second})
	defer m.Close()
	must(m.Join(r.ctx, []string{"t"}, nil, func(ctx context.Context, members []MemberInfo) (map[string]Assignment, error) {
		if calls++; calls == 1 {
			time.Sleep(3 * time.Second)
		}
		return dealOut(ctx, members)
	}))
	r.equal(calls, 1)
}

func TestAssignmentBytes(t *testing.T) {
	const golden = "0000" + "00000001" + "000174" + "00000002" + "0000000100000003" + "0000000a" + "01" + "0000000000000007" + "75"
	encoded := encodeAssignment(Assignment{[]TopicPartition{{"t", 3}, {"t", 1}}, []byte("u")}, 7)
	if got := hex.EncodeToString(encoded); got != golden {
		t.Fatalf("got %s", got)
	}
	encoded[len(encoded)-10] = 2
	if _, _, err := decodeAssignment(encoded); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Fatalf("a newer version gave %v", err)
	}
}

// keepJoining has a member take part in every rebalance until stop is called.
func (r *rig) keepJoining(m *Member, g *Generation, topic string) (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for g != nil {
			select {
			case <-g.Events:
				g, _ = m.Join(ctx, []string{topic}, g.UserData, dealOut)
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() { cancel(); <-done }
}
