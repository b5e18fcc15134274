package topology

import (
	"bytes"
	"fmt"

	"aggsvc/column"
	"aggsvc/windows"
)

// restore reads the header, and lists the stored records. Their contents are read when they are needed.
func (t *stageTask) restore() error {
	t.position = position{done: windows.Never, floor: windows.Never}
	t.senders = senders{inputs: make([]senderInput, len(t.stage.Inputs)), floor: windows.Never}
	t.directory = directory{shelf: &t.shelf, buckets: []*bucket{newBucket(0, 0)}}
	t.fragments = newBucket(0, fragmentsDepth)

	type listed struct {
		key  []byte
		size int
	}
	var keys []listed
	if err := t.shelf.state.Scan(func(key []byte, size int) { keys = append(keys, listed{bytes.Clone(key), size}) }); err != nil {
		return stateError(err)
	}
	current := false
	if len(keys) > 0 {
		last := column.NewReader(keys[len(keys)-1].key)
		if err := checkVersion("the changelog", &last, stateVersion); err != nil {
			return err
		}
		header, err := t.shelf.state.Get(nil, headerKey)
		if err != nil {
			return stateError(err)
		}
		if current, err = t.decodeHeader(header); err != nil {
			return err
		}
		keys, t.savedHeader = keys[1:], header
	}
	t.directory.reindex()
	for _, record := range keys {
		if !current {
			t.shelf.deleted = append(t.shelf.deleted, record.key)
		} else if err := t.shelf.index(record.key, record.size, t.bucketAt); err != nil {
			return stateError(err)
		}
	}
	return nil
}

// fragmentsDepth marks the bucket that holds unfinished messages and no keys.
const fragmentsDepth = 0xff

func (t *stageTask) bucketAt(prefix, depth int) *bucket {
	if depth == fragmentsDepth {
		return t.fragments
	}
	if b := t.directory.buckets[t.directory.positionOf(prefix)]; b.prefix == prefix && b.depth == depth {
		return b
	}
	return nil
}

func errNewerEpoch(stage *Stage) error {
	return fmt.Errorf("query %s was removed and added again since this instance started; restart it with the current job file", stage.Query.Name)
}
