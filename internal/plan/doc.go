// Package plan turns a job file and its SQL into a topology.
//
// It binds each query to a graph of nodes, finds the columns that every node
// must give, and then emits steps and stages. A node is what runs; a relation
// adds what SQL knows of its rows: names, time attributes, windows and identity.
//
// Invariants:
//  1. Except straight from a source, no row reaches an operator behind the
//     watermark that its Exchange sends (TestWatermarksAreHeldBack).
//  2. A join's bounds admit every pair that its condition does, and a comparison
//     is dropped only when they say the same (TestJoinBounds, TestCoalescedBoundsMayBeNull).
//  3. Every expression reads columns that its rows have, with their types (checkShapes, in every test).
//  4. A fingerprint changes with frames and state, and with nothing else
//     (TestFingerprintSurvives, TestFingerprintChanges, TestFingerprintsArePinned).
//  5. An updating query's key contains its identity (TestKeys).
//  6. A fault is refused with its place, cause and remedy (TestRefusals, FuzzBuild).
//
// There is no rule engine. Nodes are built in their final form, since stored
// state depends on the plan: a rewrite that a later version found would orphan it.
package plan
