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
	"time"
)

// Folder writes dir as a tar whose names start with prefix and whose owner is the sandbox user. The same content
// gives the same bytes. Links are kept as links. Entries for which skip is true, given their full path, are left out.
func Folder(out io.Writer, dir, prefix string, limit int64, skip func(path string) bool) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	w := tar.NewWriter(out)
	left := limit
	err = filepath.Walk(dir, func(file string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case file != dir && skip != nil && skip(file):
			if info.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		relative, _ := filepath.Rel(dir, file)
		header := &tar.Header{
			Name: path.Join(prefix, filepath.ToSlash(relative)), Mode: 0o755,
			Uid: SandboxUser, Gid: SandboxUser, ModTime: time.Unix(1e9, 0),
		}
		switch mode := info.Mode(); {
		case mode.IsDir():
			header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
		case mode&fs.ModeSymlink != 0:
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = os.Readlink(file); err != nil {
				return err
			}
		case mode.IsRegular():
			header.Typeflag, header.Size = tar.TypeReg, info.Size()
			if mode&0o111 == 0 {
				header.Mode = 0o644
			}
		default:
			return nil
		}
		if left -= header.Size + 512; left < 0 {
			return fmt.Errorf("%s is larger than the limit of %d MiB", dir, limit>>20)
		}
		if err := w.WriteHeader(header); err != nil || header.Typeflag != tar.TypeReg {
			return err
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		_, err = io.CopyN(w, content, header.Size)
		return errors.Join(err, content.Close())
	})
	return errors.Join(err, w.Close())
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
