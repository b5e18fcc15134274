package report

import (
	"encoding/json"
	"time"

	"aggsvc/topology"
)

// Snapshot is one instance at one moment. Its slices are shared: do not change them.
// Times in int64 are Unix milliseconds, and may be windows.Never or windows.Forever.
type Snapshot struct {
	Application string    `json:"application"`
	Instance    string    `json:"instance"`
	At          time.Time `json:"at"`
	State       State     `json:"state"`
	// Ready says that the instance has joined, and that none of its tasks is still starting or restoring.
	Ready      bool    `json:"ready"`
	Members    int     `json:"members"`
	Rebalances int64   `json:"rebalances"`
	Tasks      []Task  `json:"tasks"`
	Tables     []Table `json:"tables,omitempty"`
	// Bounded is set during --until-end and --drain. It covers the tasks of all members.
	Bounded *Bounded `json:"bounded,omitempty"`

	// Totals is what this process has committed, by source or stage name. It never goes down.
	Totals map[string]Totals `json:"totals"`

	Commits int64 `json:"commits"`
	Aborts  int64 `json:"aborts"`
	// CommitTime runs from a flush to the end of its transaction.
	CommitTime Histogram `json:"commit_time"`
	// ResultLatency runs from the Kafka timestamp of the newest record that a task took, source
	// record or frame, to the commit of the results that followed. Only caught-up tasks count.
	ResultLatency Histogram `json:"result_latency"`

	Memory    Memory `json:"memory"`
	DiskBytes int64  `json:"disk_bytes"`

	// The latest committed records, oldest first: up to RecentLimit of each kind, and of each query's results.
	Results map[string][]Record `json:"-"`
	Late    []Record            `json:"-"`
	Dead    []Record            `json:"-"`
}

// State is where an instance is in its life.
type State string

// The states of an instance.
const (
	Connecting State = "connecting"
	Joining    State = "joining"
	Working    State = "working"
	// Superseded is a member with no tasks, because another has brought a newer job.
	Superseded State = "superseded"
	Stopped    State = "stopped"
)

// Table is this instance's replica of a source with a primary key.
type Table struct {
	Name   string `json:"name"`
	Size   int    `json:"size"` // in bytes
	Loaded bool   `json:"loaded"`
}

// Bounded is the progress of a bounded run, in source offsets and in tasks.
type Bounded struct {
	Drain      bool  `json:"drain"`
	Done       int64 `json:"done"`
	Total      int64 `json:"total"`
	TasksDone  int   `json:"tasks_done"`
	TasksTotal int   `json:"tasks_total"`
}

// Totals counts what the tasks of one source or stage have committed in this process.
type Totals struct {
	topology.Counts
	Kind           Kind  `json:"kind"`
	RecordsIn      int64 `json:"records_in"` // Kafka records taken
	BytesIn        int64 `json:"bytes_in"`
	ChangelogBytes int64 `json:"changelog_bytes"`
	StateReads     int64 `json:"state_reads"`
	StateWrites    int64 `json:"state_writes"`
	RestoredBytes  int64 `json:"restored_bytes"`
}

// Memory is the use of each share of runtime.memory, in bytes.
type Memory struct {
	Fetched Share `json:"fetched"` // input that no task has taken yet
	Pending Share `json:"pending"` // effects that wait for a commit
	Cached  Share `json:"cached"`  // state in memory
}

// Share is one part of the memory budget.
type Share struct {
	Used  int64 `json:"used"`
	Limit int64 `json:"limit"`
}

// The bounds of the recent records.
const (
	RecentLimit = 100
	RecentBytes = 4 << 10 // of a key or a value
)

// Record is a committed result, late record or dead letter.
type Record struct {
	Sequence  int64 // grows with each record that this process keeps
	At        time.Time
	Topic     string
	Key       []byte
	Value     []byte // nil for a tombstone
	Truncated bool   // Key or Value was cut to RecentBytes
	// Headers holds those that aggsvc writes, such as topology.HeaderReason.
	Headers map[string]string
}

// Answer is the reply to a live query: Rows, or else who has them.
type Answer struct {
	Rows  []json.RawMessage
	Local bool // this instance runs the task, and Rows is the answer
	// Owner and Address are the instance to ask when the answer is not Local. Address is empty if it advertises none.
	Owner, Address string
}
