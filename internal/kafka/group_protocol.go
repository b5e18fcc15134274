package kafka

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// encodeSubscription writes the consumer protocol's subscription. Naming the last generation makes it
// differ from the one that the broker holds, which is what makes a broker rebalance for a follower.
func encodeSubscription(topics []string, userData []byte, lastGeneration int32) []byte {
	subscription := kmsg.ConsumerMemberMetadata{Version: 2, Topics: topics, UserData: userData, Generation: lastGeneration}
	return subscription.AppendTo(nil)
}

func memberInfo(memberID string, instanceID *string, encoded []byte) MemberInfo {
	member := MemberInfo{MemberID: memberID, InstanceID: orEmpty(instanceID)}
	var subscription kmsg.ConsumerMemberMetadata
	if subscription.ReadFrom(encoded) == nil {
		member.Topics, member.UserData = subscription.Topics, subscription.UserData
	}
	return member
}

// digest identifies what a member asked for.
func digest(topics []string, userData []byte) uint64 {
	return xxhash.Sum64(encodeSubscription(topics, append([]byte{}, userData...), 0))
}

// An assignment is the consumer protocol's, with this as its user data:
//
//	version (1 byte) | digest of the subscription that it answers (8 bytes, big-endian) | the caller's user data
const (
	assignmentVersion = 1
	assignmentPrefix  = 9
)

func encodeAssignment(a Assignment, answers uint64) []byte {
	encoded := kmsg.ConsumerMemberAssignment{UserData: append(binary.BigEndian.AppendUint64([]byte{assignmentVersion}, answers), a.UserData...)}
	for _, p := range slices.SortedFunc(slices.Values(a.Partitions), comparePartitions) {
		if n := len(encoded.Topics); n == 0 || encoded.Topics[n-1].Topic != p.Topic {
			encoded.Topics = append(encoded.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: p.Topic})
		}
		topic := &encoded.Topics[len(encoded.Topics)-1]
		topic.Partitions = append(topic.Partitions, p.Partition)
	}
	return encoded.AppendTo(nil)
}

// decodeAssignment takes no bytes as an empty assignment that answers nothing.
func decodeAssignment(data []byte) (a Assignment, answers uint64, err error) {
	if len(data) == 0 {
		return a, 0, nil
	}
	var encoded kmsg.ConsumerMemberAssignment
	if encoded.ReadFrom(data) != nil || len(encoded.UserData) < assignmentPrefix {
		return a, 0, errors.New("the group's leader sent an assignment that is not aggsvc's; give this application a name of its own")
	}
	if version := encoded.UserData[0]; version != assignmentVersion {
		return a, 0, fmt.Errorf("the group's leader sent an assignment of version %d, and this program reads version %d; upgrade it", version, assignmentVersion)
	}
	for _, topic := range encoded.Topics {
		for _, partition := range topic.Partitions {
			a.Partitions = append(a.Partitions, TopicPartition{topic.Topic, partition})
		}
	}
	a.UserData = encoded.UserData[assignmentPrefix:]
	return a, binary.BigEndian.Uint64(encoded.UserData[1:]), nil
}
