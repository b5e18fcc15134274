// Package demo makes up the traffic of a web shop, for the job in configs/shop.yaml, and sends it to Kafka.
//
// Invariants:
//  1. Apart from the few that are meant to be late or dead, no record is behind the job's watermark (TestTraffic).
//  2. A broker that is trimmed holds only its latest records, and the whole product table (TestTrim).
//  3. Made-up records never join real ones (TestGenerateKeepsOffRealTopics).
package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// The sources that the shop feeds.
const (
	Clicks   = "clicks"
	Orders   = "orders"
	Products = "products"
)

// Event is one record of a source.
type Event struct {
	Source     string
	Key, Value []byte
}

type product struct {
	name, category string
	cents          int
	bought         float64 // the share of its clicks that lead to an order
}

var catalogue = []product{
	{"Espresso beans", "kitchen", 1490, 0.22}, {"Trail shoes", "outdoor", 8900, 0.09}, {"Headphones", "audio", 12900, 0.06},
	{"Sea atlas", "books", 3450, 0.14}, {"Chef's knife", "kitchen", 6400, 0.12}, {"Rain jacket", "outdoor", 11000, 0.08},
	{"Pocket radio", "audio", 3990, 0.10}, {"Bread book", "books", 2200, 0.18}, {"Tea pot", "kitchen", 2850, 0.16},
	{"Head torch", "outdoor", 2490, 0.15}, {"Turntable", "audio", 24900, 0.03}, {"Star guide", "books", 1800, 0.17},
}

func productID(position int) string { return fmt.Sprintf("p%02d", position+1) }

const (
	maxDisorder   = time.Second
	maxThinking   = 25 * time.Second // from a click to its order; the job's join waits a little less
	lateBy        = 5 * time.Minute
	wavePeriod    = 3 * time.Minute
	lateEvery     = 700 // clicks
	deadEvery     = 1100
	timeLayout    = "2006-01-02T15:04:05.000Z"
	visitorsOfOne = 20 // visitors about, for each click a second
)

// Shop is a source of traffic. The same seed, start and rate give the same events.
type Shop struct {
	random  *rand.Rand
	rate    float64
	now     time.Time
	firstID int64
	clicks  int64
	pending []order // by time
}

type order struct {
	at          time.Time
	id, visitor int64
	product     int
}

// NewShop opens at start, and has about rate clicks a second.
func NewShop(seed uint64, start time.Time, rate float64) *Shop {
	// Ids follow the clock, so that a later shop does not repeat them.
	return &Shop{random: rand.New(rand.NewPCG(seed, 0)), rate: rate, now: start, firstID: start.Unix() * 1e6}
}

// Catalogue returns the rows of the product table.
func Catalogue() (events []Event) {
	for i, p := range catalogue {
		value := fmt.Appendf(nil, `{"id":%q,"name":%q,"category":%q}`, productID(i), p.name, p.category)
		events = append(events, Event{Products, []byte(productID(i)), value})
	}
	return events
}

// Until returns the clicks and orders since the last call.
func (s *Shop) Until(end time.Time) (events []Event) {
	for s.now.Before(end) {
		for len(s.pending) > 0 && !s.pending[0].at.After(s.now) {
			events, s.pending = append(events, s.order(s.pending[0])), s.pending[1:]
		}
		events = append(events, s.click())
		wave := 1 + 0.4*math.Sin(2*math.Pi*float64(s.now.UnixMilli())/float64(wavePeriod.Milliseconds()))
		s.now = s.now.Add(time.Duration(s.random.ExpFloat64() / (s.rate * wave) * float64(time.Second)))
	}
	return events
}

// SkipTo drops the traffic before a time, as after a pause.
func (s *Shop) SkipTo(t time.Time) {
	if s.now.Before(t) {
		s.now, s.pending = t, nil
	}
}

func (s *Shop) click() Event {
	s.clicks++
	id, visitor := s.firstID+s.clicks, 1+s.random.Int64N(int64(s.rate*visitorsOfOne)+1)
	item := int(math.Pow(s.random.Float64(), 1.5) * float64(len(catalogue))) // the first are the most popular
	ts := s.now.Add(-s.upTo(maxDisorder)).UTC().Format(timeLayout)
	switch {
	case s.clicks%lateEvery == 0:
		ts = s.now.Add(-lateBy).UTC().Format(timeLayout)
	case s.clicks%deadEvery == 0:
		ts = s.now.UTC().Format("02/01/2006 15:04")
	case s.random.Float64() < catalogue[item].bought:
		next := order{s.now.Add(s.upTo(maxThinking)), id, visitor, item}
		at, _ := slices.BinarySearchFunc(s.pending, next.at, func(o order, t time.Time) int { return o.at.Compare(t) })
		s.pending = slices.Insert(s.pending, at, next)
	}
	value := fmt.Appendf(nil, `{"id":%d,"visitor":%d,"product":%q,"ts":%q}`, id, visitor, productID(item), ts)
	return Event{Clicks, strconv.AppendInt(nil, visitor, 10), value}
}

func (s *Shop) order(o order) Event {
	quantity := 1 + s.random.IntN(5)/3
	cents := quantity * catalogue[o.product].cents
	value := fmt.Appendf(nil, `{"id":%d,"visitor":%d,"product":%q,"quantity":%d,"amount":%d.%02d,"ts":%q}`,
		o.id, o.visitor, productID(o.product), quantity, cents/100, cents%100, o.at.UTC().Format(timeLayout))
	return Event{Orders, strconv.AppendInt(nil, o.visitor, 10), value}
}

func (s *Shop) upTo(d time.Duration) time.Duration { return time.Duration(s.random.Int64N(int64(d))) }
