package cli

import (
	"errors"
	"io/fs"
	"os"
	"slices"
)

// openOutput opens the file that a flag names, unless it is among those read. The file keeps its content until empty.
func openOutput(flag, path string, read []fs.FileInfo) (*os.File, error) {
	switch {
	case path == standardStream:
		return nil, usagef("%s -: standard output is only for results; name a file, or /dev/stderr", flag)
	case isAmong(path, read):
		return nil, usagef("%s %s would overwrite an input; name another file", flag, path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, usagef("%s: cannot write %s: %w; name another file", flag, path, withoutPath(err))
	}
	return file, nil
}

// empty truncates a regular file. It leaves a terminal, a pipe or nil alone.
func empty(file *os.File) error {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file.Truncate(0)
	}
	return nil
}

// filesAt leaves out the paths at which there is none.
func filesAt(paths ...string) (files []fs.FileInfo) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			files = append(files, info)
		}
	}
	return files
}

func isAmong(path string, files []fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && slices.ContainsFunc(files, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func existsError(path string) error {
	return usagef("%s exists, and is left as it is; name another file with -o, or print the job with -o -", path)
}

// writeNew writes a job to standard output or to a file that does not exist yet.
func (a *app) writeNew(path string, content []byte) error {
	if path == standardStream {
		return a.print(string(content))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return existsError(path)
	} else if err != nil {
		return usagef("cannot write %s: %w; name another file with -o", path, withoutPath(err))
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
