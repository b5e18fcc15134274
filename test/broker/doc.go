// Package broker gives tests and benchmarks a Kafka to talk to.
//
// [ForTest] is what most tests want: the real broker that TEST_KAFKA_BROKERS names, or else an embedded fake.
// [Start] runs Apache Kafka itself, for tests that secure it, kill it or move its leaders. It needs Java 17 or
// newer, and Maven the first time.
//
// Invariants:
//  1. Every listener is bound to loopback (TestListenersStayOnLoopback).
//  2. A restarted broker keeps its address and its data (TestRecordsSurviveKill).
//  3. The plain listener always has every right, so a test can prepare what a restricted user then meets
//     (TestSecureListener).
//  4. A broker that leaves out a transaction's marker is found out (TestKafkaSkipsTheMarkerOfAPartitionWithNoLeader).
package broker
