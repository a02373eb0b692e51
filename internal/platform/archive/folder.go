package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Part is a folder or a file to pack under the name Prefix. Entries for which Skip is true, given their full path,
// are left out.
type Part struct {
	Path, Prefix string
	Skip         func(path string) bool
}

// Folder writes a folder as a tar whose names start with prefix. Content past the limit is refused before any is read.
func Folder(out io.Writer, dir, prefix string, limit int64) error {
	entries, err := List(limit, Part{Path: dir, Prefix: prefix})
	if err != nil {
		return err
	}
	w := tar.NewWriter(out)
	for _, e := range entries {
		if err := e.Write(w, io.Discard); err != nil {
			return err
		}
	}
	return w.Close()
}

// Entry is a file, a folder or a link, by its Name in a tar and its Path on this machine. A folder's name ends with a slash.
type Entry struct {
	Name, Path string
	// Type is as in a tar's header, and Target is a link's.
	Type   byte
	Target string
	// Mode is 755 or 644, since the other bits differ from machine to machine.
	Mode, Size int64
	Stat       Stat
}

// Stat changes whenever a file is written or replaced, even by a program that then sets its time back.
type Stat struct {
	Inode uint64
	// Modified and Changed are the file's mtime and ctime, in nanoseconds.
	Modified, Changed int64
}

// StatOf looks at a file, and does not follow a link. The result is zero if the file is missing.
func StatOf(path string) Stat {
	var info unix.Stat_t
	if unix.Lstat(path, &info) != nil {
		return Stat{}
	}
	return statOf(info)
}

func statOf(info unix.Stat_t) Stat {
	return Stat{Inode: info.Ino, Modified: info.Mtim.Nano(), Changed: info.Ctim.Nano()}
}

// List returns the entries of the parts, each folder before its content. It reads no file's content. Links are never followed, and
// pipes, sockets and devices are left out.
func List(limit int64, parts ...Part) (entries []Entry, err error) {
	left := limit
	for _, part := range parts {
		root, err := filepath.EvalSymlinks(part.Path)
		if err != nil {
			return nil, err
		}
		err = filepath.WalkDir(root, func(file string, found fs.DirEntry, err error) error {
			switch skipped := file != root && part.Skip != nil && part.Skip(file); {
			case skipped && found != nil && found.IsDir():
				return filepath.SkipDir
			case skipped, err == nil && disk.Special(found.Type()):
				return nil
			case err != nil:
				return err
			}
			e, err := entryOf(root, file, part.Prefix)
			if left -= e.Size + 512; left < 0 {
				return usage.Errorf("%s is larger than the limit of %d MiB", root, limit>>20)
			}
			entries = append(entries, e)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func entryOf(root, file, prefix string) (e Entry, err error) {
	var info unix.Stat_t
	if err := unix.Lstat(file, &info); err != nil {
		return e, &fs.PathError{Op: "lstat", Path: file, Err: err}
	}
	e = Entry{Name: path.Join(prefix, strings.TrimPrefix(file, root)), Path: file, Type: tar.TypeReg, Mode: 0o755, Stat: statOf(info)}
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		e.Type, e.Name = tar.TypeDir, e.Name+"/"
	case unix.S_IFLNK:
		e.Type = tar.TypeSymlink
		e.Target, err = linkTarget(root, file)
	default:
		if e.Size = info.Size; info.Mode&0o111 == 0 {
			e.Mode = 0o644
		}
	}
	return e, err
}

// linkTarget is a link's own text, unless that reaches a file under root by way of root's place on this machine, as an
// absolute path does. Such a link would be broken in a copy, so it gets the relative path.
func linkTarget(root, link string) (string, error) {
	target, err := os.Readlink(link)
	folder, _ := filepath.Rel(root, filepath.Dir(link))
	if err == nil && (filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(folder, target))) && disk.Within(root, link) {
		return filepath.Rel(disk.Real(filepath.Dir(link)), disk.Real(link))
	}
	return target, err
}

// Write adds the entry to a tar, as the sandbox user's. The same content gives the same bytes. A file's content also goes to also.
func (e Entry) Write(w *tar.Writer, also io.Writer) error {
	header := tar.Header{
		Typeflag: e.Type, Name: e.Name, Linkname: e.Target, Mode: e.Mode, Size: e.Size, Uid: SandboxUser, Gid: SandboxUser, ModTime: time.Unix(1e9, 0),
	}
	if err := w.WriteHeader(&header); err != nil {
		return err
	}
	return e.Copy(io.MultiWriter(w, also))
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Copy writes a file's content. A folder and a link have none.
func (e Entry) Copy(to io.Writer) error {
	if e.Type != tar.TypeReg {
		return nil
	}
	content, err := disk.Open(e.Path)
	if err != nil {
		return err
	}
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	n, err := io.CopyBuffer(to, io.LimitReader(content, e.Size), buffer[:])
	if err == nil && n < e.Size {
		err = fmt.Errorf("%s changed while it was being read; try again", e.Path)
	}
	return errors.Join(err, content.Close())
}

// Read loads the files of a tar from outside. It refuses links, names that leave the root, and content past the limit.
func Read(in io.Reader, limit int64) (Files, error) {
	files := Files{}
	left := limit
	for r := tar.NewReader(in); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		switch left -= header.Size + 512; {
		case !filepath.IsLocal(header.Name):
			return nil, fmt.Errorf("%q leads out of the archive's folder", header.Name)
		case left < 0:
			return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB", limit>>20)
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case header.Typeflag != tar.TypeReg:
			return nil, fmt.Errorf("%q is a link or a device, and only files are allowed", header.Name)
		}
		content, err := io.ReadAll(r)
		if err != nil {
			return nil, err
		}
		files.Add(header.Name, string(content), fs.FileMode(header.Mode).Perm())
	}
}
