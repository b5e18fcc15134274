// Package scaffold writes a first job from a sample of records.
//
// Invariants:
//  1. The columns read every sampled object, but for a rare bad timestamp and a row of units (TestInferredTypes, FuzzInfer).
//  2. Names from the data stay names: they are quoted for SQL and for YAML (TestOddNames).
//  3. No secret is written (TestSecretsBecomeVariables).
//  4. A sampled row that the job cannot read is told of, with its cause (TestRowsLeftOut).
package scaffold
