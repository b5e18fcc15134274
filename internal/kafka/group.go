package kafka

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// GroupInfo describes a group. One that does not exist has the State "Dead" and no members.
type GroupInfo struct {
	State   string       // Empty, PreparingRebalance, CompletingRebalance, Stable or Dead
	Members []MemberInfo // by instance id, then member id
}

// MemberInfo describes a member. Brokers give Topics, UserData and Assignment to DescribeGroup only while the group is Stable.
type MemberInfo struct {
	MemberID   string
	InstanceID string
	Host       string // only from DescribeGroup
	Topics     []string
	UserData   []byte     // as given to Join
	Assignment Assignment // only from DescribeGroup
}

// Assignment is what the leader gives one member.
type Assignment struct {
	Partitions []TopicPartition
	UserData   []byte
}

// DescribeGroup returns a group's state and members.
func (c *Client) DescribeGroup(ctx context.Context, group string) (info GroupInfo, err error) {
	request := kmsg.NewPtrDescribeGroupsRequest()
	request.Groups = []string{group}
	err = c.retry(ctx, "describe the group", func() error {
		response, err := request.RequestWith(ctx, c.kgo)
		if err == nil && len(response.Groups) != 1 {
			err = errUnanswered
		}
		if err == nil {
			err = kerr.ErrorForCode(response.Groups[0].ErrorCode)
		}
		if err == nil {
			info = groupInfo(response.Groups[0])
		} else if isAny(err, kerr.GroupIDNotFound) {
			info, err = GroupInfo{State: "Dead"}, nil
		}
		return needing(err, onGroup("Describe", group))
	})
	return info, err
}

func groupInfo(group kmsg.DescribeGroupsResponseGroup) GroupInfo {
	info := GroupInfo{State: group.State}
	for _, m := range group.Members {
		member := memberInfo(m.MemberID, m.InstanceID, m.ProtocolMetadata)
		member.Host = strings.TrimPrefix(m.ClientHost, "/")            // as Java prints an address with no name
		member.Assignment, _, _ = decodeAssignment(m.MemberAssignment) // another program's member shows as having none
		info.Members = append(info.Members, member)
	}
	sortMembers(info.Members)
	return info
}

// DeleteGroup deletes a group and its positions, if it exists. One with members is a *FatalError.
func (c *Client) DeleteGroup(ctx context.Context, group string) error {
	return c.retry(ctx, "delete the group", func() error {
		_, err := c.admin.DeleteGroup(ctx, group)
		switch {
		case isAny(err, kerr.GroupIDNotFound):
			return nil
		case isAny(err, kerr.NonEmptyGroup):
			return fatalf("group %q still has members; stop them first", group)
		}
		return needing(err, onGroup("Delete", group))
	})
}

func sortMembers(members []MemberInfo) {
	slices.SortFunc(members, func(a, b MemberInfo) int {
		return cmp.Or(cmp.Compare(a.InstanceID, b.InstanceID), cmp.Compare(a.MemberID, b.MemberID))
	})
}
