// Package rig runs the aggsvc binary as users do, and reads from Kafka what it wrote.
//
// Invariant: a missing, repeated or changed row fails a comparison, and so does expecting none (TestSame).
package rig
