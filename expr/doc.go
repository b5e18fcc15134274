// Package expr types scalar SQL expressions and evaluates them a vector at a time.
//
// Invariants:
//  1. An Expr never changes, and equal strings mean equal expressions (TestString).
//  2. A row's result does not depend on the other rows or on earlier batches, and
//     a NULL's slot is zero or empty (TestRowsAreIndependent).
//  3. A row that fails is NULL and is reported, unless it failed in a branch that
//     it did not need. Arithmetic never wraps (TestFailures, TestIntegersMatchBig).
//  4. Comparison, arithmetic, CASE, CAST and time functions allocate nothing once
//     their buffers have grown (TestNoAllocation).
//  5. A call is refused, or gives only values of its type, whatever its arguments
//     (TestAnyCallIsRefusedOrKeepsItsType).
//  6. The function reference is the table of functions (TestReferenceIsCurrent).
//
// Every branch of a CASE is computed for every row. Selection vectors would spare
// that work, but each kernel would need a second loop; instead a failing row asks
// its ancestors whether it was needed.
package expr
