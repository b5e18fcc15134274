// Package chaos runs aggsvc processes on Apache Kafka under a steady load, injures them, and compares every
// result, late record and dead letter with a plain model. It needs Linux, Java, and the right to mount a tmpfs.
//
//	go test -tags realkafka ./test/chaos -v    # each kind of fault once
//	go test -tags realkafka ./test/chaos -v -timeout 1h -run TestChaos -faults 100 -seed 7
//	go test -tags realkafka ./test/chaos -v -timeout 1h -run TestBrokerKills -kills 30 -seed 7
//
// The seed fixes the records and the order of the faults. It cannot fix the timing of real processes.
//
// Invariants, the first three guarded by TestChaos:
//  1. A fault counts only if its victim held state and was committing new input.
//  2. After each fault, every instance that should be there works again without help.
//  3. An instance exits only when it is told to or its disk fails, and then says why.
//  4. The kill of a replicated broker counts only if it fell between a commit's decision and its completion
//     (TestBrokerKills).
package chaos
