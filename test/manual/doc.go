// Package manual tests README.md and the pages under docs/ against the command.
//
// Invariants:
//  1. Every job, YAML fragment and SQL example can be planned (TestExamples).
//  2. Every aggsvc command in a code block works, in its page's order. Any other command is listed with what covers
//     it (TestCommands).
//  3. A command in running text names only subcommands and flags that exist (TestMentionedCommands).
//  4. Commands reach only servers that the test started (TestStrangeAddressesAreNoticed).
//  5. Every relative link leads to a file and a heading that exist (TestLinks).
package manual
