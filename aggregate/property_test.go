package aggregate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"aggsvc/column"
)

const testGroups = 3

// trial runs random operations on a few accumulators, and keeps the rows that each group should hold.
type trial struct {
	*testing.T
	modelled
	random       *rand.Rand
	accumulators [3]Accumulator
	rows         [3][testGroups][]row
}

func (c modelled) title() string { return fmt.Sprint(c.Name, c.Args) }

func TestAgreesWithModel(t *testing.T) {
	for seed, c := range everyFunction() {
		t.Run(c.title(), func(t *testing.T) {
			s := &trial{T: t, modelled: c, random: rand.New(rand.NewPCG(uint64(seed), 1))}
			for i := range s.accumulators {
				s.accumulators[i] = c.New()
				s.accumulators[i].Grow(testGroups)
			}
			steps := []func(int, int32){s.add, s.add, s.add, s.merge, s.merge, s.clear, s.reset, s.subtract, s.inPhases}
			for range 250 {
				at, group := s.pick()
				steps[s.random.IntN(len(steps))](at, group)
				s.check(at, group)
			}
		})
	}
}

func (s *trial) pick() (int, int32) {
	return s.random.IntN(len(s.accumulators)), s.random.Int32N(testGroups)
}

func (s *trial) check(at int, group int32) {
	expect(s.T, s.Function, s.accumulators[at], group, s.model(s.Function, s.rows[at][group]))
	if state := s.accumulators[at].Encode(nil, group); len(s.rows[at][group]) == 0 && len(state) > 0 {
		s.Fatalf("an empty group encodes to %x", state)
	}
}

func (s *trial) randomRows() []row {
	rows := make([]row, s.random.IntN(12))
	for i := range rows {
		rows[i] = randomRow(s.random, s.Function)
	}
	return rows
}

func (s *trial) add(at int, _ int32) {
	rows := s.randomRows()
	groups := make([]int32, len(rows))
	for i, r := range rows {
		if groups[i] = s.random.Int32N(testGroups+1) - 1; groups[i] >= 0 {
			s.rows[at][groups[i]] = append(s.rows[at][groups[i]], r)
		}
	}
	s.accumulators[at].Grow(1) // never shrinks
	s.accumulators[at].Add(groups, columnsOf(s.Function, rows))
}

func (s *trial) merge(at int, group int32) {
	from, fromGroup := s.pick()
	apply(s.T, s.accumulators[at].Merge, group, s.accumulators[from].Encode([]byte{7}, fromGroup)[1:])
	s.rows[at][group] = slices.Concat(s.rows[at][group], s.rows[from][fromGroup])
}

func (s *trial) clear(at int, group int32) {
	s.accumulators[at].Clear(group)
	s.rows[at][group] = nil
}

func (s *trial) reset(at int, _ int32) {
	s.accumulators[at].Reset()
	s.accumulators[at].Grow(testGroups)
	s.rows[at] = [testGroups][]row{}
}

// subtract takes out some of a group's rows, and also some that are only added afterwards.
func (s *trial) subtract(at int, group int32) {
	a, ok := s.accumulators[at].(Invertible)
	if !ok {
		return
	}
	rows, early := s.rows[at][group], s.randomRows()
	cut := s.random.IntN(len(rows) + 1)
	negative := holding(s.Function).(Invertible)
	apply(s.T, negative.Subtract, 0, holding(s.Function, early...).Encode(nil, 0))
	apply(s.T, a.Subtract, group, holding(s.Function, rows[:cut]...).Encode(nil, 0))
	apply(s.T, a.Merge, group, negative.Encode(nil, 0))
	_ = a.Result(group, column.NewVector(s.Result)) // has no right answer yet, but must do no harm
	apply(s.T, a.Merge, group, holding(s.Function, early...).Encode(nil, 0))
	s.rows[at][group] = rows[cut:]
}

// inPhases sends a group's rows through Partial and Final, in parts, one of which is retracted.
func (s *trial) inPhases(at int, group int32) {
	rows, partial := s.rows[at][group], Partial(s.Function)
	stateOf := func(rows []row) row {
		out := column.NewVector(partial.Result)
		if err := holding(partial, rows...).Result(0, out); err != nil {
			s.Fatal(err)
		}
		return row{string(out.Bytes(0))}
	}
	cut := s.random.IntN(len(rows) + 1)
	first, second, retracted := stateOf(rows[:cut]), stateOf(rows[cut:]), stateOf(s.randomRows())
	want := s.model(s.Function, rows)

	final := Final(s.Function)
	a := holding(final, second, row{nil})
	apply(s.T, a.Merge, 0, holding(final, first).Encode(nil, 0))
	expect(s.T, final, a, 0, want)

	final = must(Retractable(final))
	a = holding(final, first, retracted, second)
	apply(s.T, a.(Invertible).Subtract, 0, holding(final, retracted).Encode(nil, 0))
	expect(s.T, final, a, 0, want)
}

func TestEveryBuiltinHasAModel(t *testing.T) {
	aliases := map[string]string{"VARIANCE": "VAR_SAMP", "STDDEV": "STDDEV_SAMP"}
	for _, d := range Builtins() {
		if !slices.ContainsFunc(bareFunctions(), func(c modelled) bool {
			name, _, _ := strings.Cut(c.Name, "(")
			return name == d.Name || name == aliases[d.Name]
		}) {
			t.Errorf("%s has no model", d.Name)
		}
	}
}
