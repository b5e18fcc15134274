// Package engine is the one runtime behind run, try and demo. It owns Kafka, the local store and the clock.
//
// One loop owns all of an instance's tasks. Each round it runs those that have work, on all cores, and then
// decides whether to commit. A commit runs beside the next rounds. Tasks start, and restore, on goroutines of
// their own, and a watcher asks Kafka about the other members.
//
// Invariants:
//  1. A task's effects, offset and progress are in one transaction, under the generation in which it was
//     assigned, and the local store is written only after that (TestFailedCommits).
//  2. After a commit that failed or may have, every task starts again from Kafka (TestFailedCommits).
//  3. A task starts only from offsets that no open transaction holds, and is kept through a rebalance only
//     if nobody else can have owned it (TestRebalancesUnderLoad, TestZombie).
//  4. Input is never skipped silently (TestLostInput).
//  5. A job that cannot keep a query's state writes nothing (TestJobChanges), and only members with the
//     newest job have tasks (TestRollingDeploy). A restart undoes no deploy (TestOldJobOnAnEmptyFolderWaitsForTheNewOneToGo).
//  6. With nothing new, nothing is committed (TestIdleInstanceCommitsNothing).
//
// A goroutine for each task was rejected: a transaction spans tasks, so they would have to meet at each commit anyway.
package engine
