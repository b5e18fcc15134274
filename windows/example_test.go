package windows_test

import (
	"fmt"

	"aggsvc/windows"
)

// A row is aggregated once, in its slice, which all of its windows share.
func ExampleAssigner() {
	hop, err := windows.Hop(4000, 10_000, 0)
	if err != nil {
		panic(err)
	}
	const t = 9000
	start, end := hop.Slice(t)
	fmt.Printf("%s: slice [%d, %d)\n", hop, start, end)
	for end := hop.NextWindow(t); end <= hop.LastWindow(t); end = hop.NextWindow(end) {
		fmt.Printf("window [%d, %d)\n", hop.WindowStart(end), end)
	}
	// Output:
	// HOP(slide 4s, size 10s): slice [8000, 10000)
	// window [0, 10000)
	// window [4000, 14000)
	// window [8000, 18000)
}

// Rows exactly one gap apart share a session.
func ExampleSession() {
	const gap = 30
	of := func(t int64) windows.Session { return windows.Session{Start: t, End: t + gap} }
	fmt.Println(of(0).Touches(of(30)), of(0).Touches(of(31)))
	both := of(0).Cover(of(30))
	fmt.Println(both, both.ClosedBy(58), both.ClosedBy(59))
	// Output:
	// true false
	// {0 60} false true
}
