package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
)

// standardStream is the path that names standard input or output.
const standardStream = "-"

// openFile is a file or standard input, being read.
type openFile struct {
	name   string
	info   fs.FileInfo // nil for a stream that is no file
	reader io.Reader
	close  func()
	taken  atomic.Int64
}

// open returns a reader that fails when ctx ends, even while it waits for a pipe or a keyboard.
func (a *app) open(ctx context.Context, path string) (*openFile, error) {
	f := &openFile{name: "standard input", reader: a.In, close: func() {}}
	if path != standardStream {
		file, err := os.Open(path)
		if err != nil {
			return nil, usagef("cannot read %s: %w; check the path", path, withoutPath(err))
		}
		f.name, f.reader, f.close = path, file, func() { file.Close() }
	}
	if file, ok := f.reader.(*os.File); ok {
		f.info, _ = file.Stat()
	}
	if f.info != nil && f.info.IsDir() {
		f.close()
		return nil, usagef("%s is a folder; name a file in it", path)
	}
	if f.size() < 0 {
		f.reader = interruptible(ctx, f.reader)
	}
	return f, nil
}

// interruptible leaves a goroutine behind if r never returns, since a read of standard input cannot be cancelled.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	return out
}

// size is -1 when it is not known.
func (f *openFile) size() int64 {
	if f.info == nil || !f.info.Mode().IsRegular() {
		return -1
	}
	return f.info.Size()
}

func (f *openFile) Read(p []byte) (int, error) {
	n, err := f.reader.Read(p)
	f.taken.Add(int64(n))
	return n, err
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
