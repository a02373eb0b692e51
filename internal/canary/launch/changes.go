package launch

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/snapshot"
)

const (
	// changesDir has what differs between the guard's volume and its snapshot, once for the project and once for otherFolders.
	changesDir = "/canary/changes/"
	// otherFolders stands for the guard's home folder, plugins and managed settings.
	otherFolders = "others"
)

// changeSet is what applyChanges needs for one folder. The lists have a zero byte after each name.
type changeSet struct {
	packed      bytes.Buffer
	writer      *tar.Writer
	gone, added strings.Builder
}

// addChanges adds the files that applyChanges reads.
func addChanges(files *archive.Files, changes snapshot.Layers) error {
	sets := map[string]*changeSet{}
	setOf := func(name string) (set *changeSet, relative string) {
		key := guard.ProjectFolder
		relative, inProject := strings.CutPrefix(strings.TrimPrefix(name, guard.Dir[1:]+"/"), key+"/")
		if !inProject {
			key = otherFolders
		}
		if sets[key] == nil {
			sets[key] = &changeSet{}
			sets[key].writer = tar.NewWriter(&sets[key].packed)
		}
		return sets[key], relative
	}
	for _, name := range changes.Removed {
		if set, relative := setOf(name); relative != "" {
			set.gone.WriteString(strings.TrimSuffix(relative, "/") + "\x00")
		}
	}
	err := changes.EachChange(func(header *tar.Header, content io.Reader) error {
		set, relative := setOf(header.Name)
		if header.Name, header.Format = "./"+relative, tar.FormatUnknown; header.Typeflag != tar.TypeDir {
			set.gone.WriteString(relative + "\x00")
			set.added.WriteString(relative + "\x00")
		}
		err := set.writer.WriteHeader(header)
		if err == nil {
			_, err = io.Copy(set.writer, content)
		}
		return err
	})
	if changes.Base == "" && changes.Changed != nil {
		// A project with no files still gets its commit.
		setOf(guard.Dir[1:] + "/" + guard.ProjectFolder + "/")
	}
	for key, set := range sets {
		err = errors.Join(err, set.writer.Close())
		files.Add(changesDir+key+".tar", set.packed.String(), 0o644)
		files.Add(changesDir+key+".gone", set.gone.String(), 0o644)
		files.Add(changesDir+key+".added", set.added.String(), 0o644)
	}
	return err
}

// applyChanges is the shell that makes one set of changes in the current folder, if the launch has it, and may commit them.
func applyChanges(key string, commit bool) string {
	script := "if [ -e %[1]s.tar ]; then\nxargs -0 -r rm -rf -- <%[1]s.gone\ntar -xf %[1]s.tar\n"
	if commit {
		script += "git update-index -z --force-remove --stdin <%[1]s.gone\ngit update-index -z --add --stdin <%[1]s.added\n" + install.GitCommit + "\n"
	}
	return fmt.Sprintf(script+"fi", changesDir+key)
}
