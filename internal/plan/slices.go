package plan

func mapped[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func pick[T any](items []T, positions []int) []T {
	return mapped(positions, func(i int) T { return items[i] })
}

func upTo(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}
