package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	protocolType = "consumer"
	protocolName = "aggsvc"
)

// MemberConfig says how to take part in a group.
type MemberConfig struct {
	Group            string
	InstanceID       string        // makes the member static; may be empty
	SessionTimeout   time.Duration // default 10s
	RebalanceTimeout time.Duration // how long the group waits for this member to call Join; default 60s
}

// Member is one member of a consumer group. One goroutine at a time calls it.
type Member struct {
	client *Client
	cfg    MemberConfig
	id     string
	joined int32       // the generation of the last JoinGroup answer, or -1
	last   *Generation // the last that Join returned
	heart  *heart
	fenced bool
}

// NewMember returns a member that has not joined yet.
func (c *Client) NewMember(cfg MemberConfig) *Member {
	cfg.SessionTimeout = cmp.Or(cfg.SessionTimeout, 10*time.Second)
	cfg.RebalanceTimeout = cmp.Or(cfg.RebalanceTimeout, time.Minute)
	return &Member{client: c, cfg: cfg, joined: -1}
}

// Assigner runs on the leader, inside Join, and returns assignments by member id. A member that is left out
// gets nothing. An error from it is returned by Join.
type Assigner func(ctx context.Context, members []MemberInfo) (map[string]Assignment, error)

// Generation is a member's place in the group between two rebalances.
type Generation struct {
	Group      string
	MemberID   string
	InstanceID string
	Number     int32
	Assignment
	// Continuous says that the member's previous Generation came directly before this one, under the same
	// member id, so that nobody else has owned a partition that is in both.
	Continuous bool
	// Events gives at most one Rebalance and then at most one Lost. It is never closed.
	Events <-chan Event
}

var errOutdatedAssignment = errors.New("the assignment was made for an earlier process")

// Join joins the group, or joins it again, and blocks until the rebalance is over. Calling it while the group is
// stable starts a rebalance. A static member that returns with unchanged topics and user data gets its old
// assignment without one; in every other case the leader has seen the user data given here. Heartbeats then run in the
// background until the next Join, Leave or Close. ErrFenced is final.
func (m *Member) Join(ctx context.Context, topics []string, userData []byte, assign Assigner) (*Generation, error) {
	m.stopHeart()
	var generation *Generation
	var assignErr error
	err := m.client.retry(ctx, fmt.Sprintf("join group %q", m.cfg.Group), func() error {
		joined, err := m.join(ctx, topics, userData)
		if err != nil {
			return m.interpret(err)
		}
		var assignments []kmsg.SyncGroupRequestGroupAssignment
		if joined.LeaderID == m.id && !joined.SkipAssignment {
			if assignments, assignErr = m.lead(ctx, joined.Members, assign); assignErr != nil {
				return nil
			}
		}
		generation, err = m.sync(ctx, assignments, digest(topics, userData))
		return m.interpret(err)
	})
	if err := cmp.Or(err, assignErr); err != nil {
		return nil, err
	}
	generation.Continuous = m.last != nil && m.last.MemberID == m.id && m.joined-m.last.Number <= 1 && m.joined >= m.last.Number
	m.last, m.heart = generation, m.startHeart()
	generation.Events = m.heart.events
	return generation, nil
}

func (m *Member) join(ctx context.Context, topics []string, userData []byte) (*kmsg.JoinGroupResponse, error) {
	if m.fenced {
		return nil, kerr.FencedInstanceID
	}
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.MemberID, request.InstanceID = m.cfg.Group, m.id, orNil(m.cfg.InstanceID)
	request.SessionTimeoutMillis = int32(m.cfg.SessionTimeout.Milliseconds())
	request.RebalanceTimeoutMillis = int32(m.cfg.RebalanceTimeout.Milliseconds())
	request.ProtocolType = protocolType
	request.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: protocolName, Metadata: encodeSubscription(topics, userData, m.joined)}}
	ctx, cancel := m.patience(ctx)
	defer cancel()
	response, err := request.RequestWith(ctx, m.client.kgo)
	if err != nil {
		return nil, err
	}
	err = kerr.ErrorForCode(response.ErrorCode)
	if err == nil {
		m.joined = response.Generation
	}
	if err == nil || errors.Is(err, kerr.MemberIDRequired) {
		m.id = response.MemberID
	}
	return response, err
}

// patience bounds the wait for one answer. A rebalance waits a session for a dead member, and seldom longer; but a
// request that a restarting broker loses would hold the group up for the whole rebalance timeout. Asking again is harmless.
func (m *Member) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, m.cfg.SessionTimeout*3/2)
}

// lead runs the assigner, with heartbeats so that it may take its time.
func (m *Member) lead(ctx context.Context, joined []kmsg.JoinGroupResponseMember, assign Assigner) ([]kmsg.SyncGroupRequestGroupAssignment, error) {
	m.heart = m.startHeart()
	defer m.stopHeart()
	var members []MemberInfo
	digests := map[string]uint64{}
	for _, j := range joined {
		member := memberInfo(j.MemberID, j.InstanceID, j.ProtocolMetadata)
		members, digests[j.MemberID] = append(members, member), digest(member.Topics, member.UserData)
	}
	sortMembers(members)
	plan, err := assign(ctx, members)
	var assignments []kmsg.SyncGroupRequestGroupAssignment
	for id, answers := range digests {
		assignments = append(assignments, kmsg.SyncGroupRequestGroupAssignment{MemberID: id, MemberAssignment: encodeAssignment(plan[id], answers)})
	}
	return assignments, err
}

func (m *Member) sync(ctx context.Context, assignments []kmsg.SyncGroupRequestGroupAssignment, asked uint64) (*Generation, error) {
	request := kmsg.NewPtrSyncGroupRequest()
	request.Group, request.MemberID, request.InstanceID = m.cfg.Group, m.id, orNil(m.cfg.InstanceID)
	request.Generation, request.GroupAssignment = m.joined, assignments
	request.ProtocolType, request.Protocol = new(protocolType), new(protocolName)
	ctx, cancel := m.patience(ctx)
	defer cancel()
	response, err := request.RequestWith(ctx, m.client.kgo)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		return nil, err
	}
	assignment, answers, err := decodeAssignment(response.MemberAssignment)
	if err != nil {
		return nil, &FatalError{Err: err}
	}
	// A broker hands a returning static member its old assignment, whatever it now asks for.
	if answers != asked {
		return nil, errOutdatedAssignment
	}
	return &Generation{Group: m.cfg.Group, MemberID: m.id, InstanceID: m.cfg.InstanceID, Number: m.joined, Assignment: assignment}, nil
}

// interpret turns a refusal of JoinGroup or SyncGroup into a reason to try again, or into a fatal error with its remedy.
func (m *Member) interpret(err error) error {
	switch {
	case errors.Is(err, kerr.UnknownMemberID):
		m.id = ""
		fallthrough
	case isAny(err, kerr.MemberIDRequired, kerr.RebalanceInProgress, kerr.IllegalGeneration):
		return errors.New(err.Error()) // without its code, it counts as transient
	case errors.Is(err, kerr.FencedInstanceID):
		m.fenced = true
		return fatalf("%w (%q); give each instance its own runtime.instance_id and state_dir", ErrFenced, m.cfg.InstanceID)
	case errors.Is(err, kerr.InconsistentGroupProtocol):
		return fatalf("another kind of consumer uses this group; give the application a name of its own")
	case errors.Is(err, kerr.InvalidSessionTimeout):
		return fatalf("the broker refuses a session timeout of %s; set runtime.session_timeout between its "+
			"group.min.session.timeout.ms and group.max.session.timeout.ms", m.cfg.SessionTimeout)
	}
	return needing(err, onGroup("Read", m.cfg.Group))
}

// Leave stops the heartbeats and takes the member out of the group at once, static or not.
func (m *Member) Leave(ctx context.Context) error {
	m.stopHeart()
	// A static member whose first Join was cut short has no id yet, but may be in the group by its instance id.
	if m.fenced || m.id == "" && m.cfg.InstanceID == "" {
		return nil
	}
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.MemberID = m.cfg.Group, m.id
	request.Members = []kmsg.LeaveGroupRequestMember{{MemberID: m.id, InstanceID: orNil(m.cfg.InstanceID)}}
	m.id, m.last = "", nil
	return m.client.retry(ctx, fmt.Sprintf("leave group %q", m.cfg.Group), func() error {
		response, err := request.RequestWith(ctx, m.client.kgo)
		if err != nil {
			return err
		}
		err = kerr.ErrorForCode(response.ErrorCode)
		for _, member := range response.Members {
			err = cmp.Or(err, kerr.ErrorForCode(member.ErrorCode))
		}
		if isAny(err, kerr.UnknownMemberID, kerr.FencedInstanceID, kerr.GroupIDNotFound) {
			return nil
		}
		return needing(err, onGroup("Read", m.cfg.Group))
	})
}

// Close stops the heartbeats without leaving, as a crash would.
func (m *Member) Close() { m.stopHeart() }
