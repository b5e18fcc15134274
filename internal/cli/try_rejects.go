package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"aggsvc/internal/trial"
)

// shownRejections is how many dead rows are explained on standard error.
const shownRejections = 5

// rejects takes the late rows, or the dead ones.
type rejects struct {
	first []trial.Rejection // without their rows
	file  *os.File          // nil when none was asked for
	out   *bufio.Writer
}

// createRejects checks both paths before it empties either.
func createRejects(latePath, deadPath string, read []fs.FileInfo) (late, dead *rejects, err error) {
	late, dead = &rejects{}, &rejects{}
	err = errors.Join(late.open("--late", latePath, read), dead.open("--dead", deadPath, read))
	if err == nil && isAmong(deadPath, filesAt(latePath)) {
		err = usagef("--late and --dead both name %s; give each a file of its own", deadPath)
	}
	if err == nil {
		err = errors.Join(empty(late.file), empty(dead.file))
	}
	if err != nil {
		return nil, nil, errors.Join(err, late.close(), dead.close())
	}
	return late, dead, nil
}

func (r *rejects) open(flag, path string, read []fs.FileInfo) (err error) {
	if path != "" {
		r.file, err = openOutput(flag, path, read)
		r.out = bufio.NewWriter(r.file)
	}
	return err
}

func (r *rejects) add(rejection trial.Rejection) error {
	if len(r.first) < shownRejections {
		r.first = append(r.first, trial.Rejection{Place: rejection.Place, Reason: rejection.Reason})
	}
	if r.file == nil {
		return nil
	}
	return writeLine(r.out, bytes.ReplaceAll(rejection.Row, []byte("\n"), []byte(" ")))
}

// collect adds the records of a topic, which holds at most count.
func (r *rejects) collect(ctx context.Context, run *trial.Trial, topic string, count int64) error {
	if count == 0 {
		return nil
	}
	return run.Rejections(ctx, topic, r.add)
}

// tell explains the first of so many dead rows.
func (r *rejects) tell(a *app, count int64) {
	for _, rejection := range r.first {
		a.notef("dead: %s: %s", cmp.Or(rejection.Place, "a result row"), rejection.Reason)
	}
	if more := count - int64(len(r.first)); more > 0 && r.file == nil {
		a.notef("dead: %s not shown; list them with --dead FILE", counted(more, "more row"))
	}
}

func (r *rejects) close() error {
	if r.file == nil {
		return nil
	}
	return errors.Join(r.out.Flush(), r.file.Close())
}

func writeLine(out *bufio.Writer, line []byte) error {
	_, _ = out.Write(line) // its error comes again from the next call
	return out.WriteByte('\n')
}
