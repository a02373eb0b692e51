package launch

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/sandbox"
)

// Folders are what must exist before a launch's first command: the folder in which the CLI starts, and the link from the plain
// workspace to the checkout. What guard.build made, such as a Python environment, knows the checkout only by that link.
func Folders(place profile.Place) (files archive.Files) {
	if place.Checkout != "" {
		files.AddFolder(place.Dir())
		files.AddLink(profile.Workspace, place.Checkout)
	}
	if place.Main != "" {
		files.AddFolder(place.Main)
	}
	return files
}

// views are those through which a launch gets a repository that is in a volume.
func (l *launcher) views() (views []sandbox.View) {
	for _, folder := range []string{l.Script.Place.Checkout, l.Script.Place.Main} {
		if folder != "" && l.Guard.Volume != "" && l.Guard.Committed.Project != "" {
			views = append(views, sandbox.View{Volume: l.Guard.Volume, Folder: guard.ProjectFolder, Path: folder})
		}
	}
	return views
}

// projectScript gives the current folder the project's files, unless a view has, and then the changes. Where the launch has written a
// file of its own in the place of one of the project's, the project's is put back.
func (l *launcher) projectScript() string {
	source := guardMount + "/" + guard.ProjectFolder
	lines := []string{"if [ ! -d " + source + " ]; then", install.GitInit, "elif [ ! -e .git ]; then", "cp -a " + source + "/. .", "fi"}
	for _, name := range slices.Sorted(maps.Keys(command.Merge(l.record.Files, l.Script.Seeds))) {
		if rest, inside := strings.CutPrefix(name, l.Script.Place.Root()+"/"); inside {
			lines = append(lines, fmt.Sprintf("[ ! -f %s ] || cp -p %[1]s %s", shellquote.Join(source+"/"+rest), shellquote.Join("./"+rest)))
		}
	}
	return strings.Join(append(lines, applyChanges(guard.ProjectFolder, true)), "\n")
}

// workspaceScript runs at the workspace's root. It gives the launch its checkout, and a copy of the guard that it can write to.
func (l *launcher) workspaceScript() string {
	place := l.Script.Place
	var lines []string
	if place.Main != "" {
		lines = append(lines, shellquote.Join("cd", place.Main))
	}
	switch {
	case l.Guard.Committed.AsCommitted():
		lines = append(lines, l.projectScript(),
			fmt.Sprintf("[ ! -d %s ] || find %[1]s -mindepth 1 -maxdepth 1 ! -name %s -exec cp -a -t %s {} +", guardMount, guard.ProjectFolder, guard.Dir),
			"(cd "+guard.Dir+"\n"+applyChanges(otherFolders, false)+"\n)",
			fmt.Sprintf("mkdir %s; ln -s %s/* %[1]s; ln -s %[3]s %[1]s/%[4]s", namesDir, guard.Dir, shellquote.Join(place.Root()), guard.ProjectFolder))
	default:
		lines = append(lines, "git init --quiet --template=", "if [ -d "+guardMount+" ]; then cp -a "+guardMount+"/. "+guard.Dir+"; fi")
		if place.Checkout != "" {
			lines = append(lines, "git commit --quiet --allow-empty --message Start")
		}
	}
	if l.Guard.Committed.Home != "" {
		lines = append(lines, fmt.Sprintf("tar -c -C %s/%s . | tar -x -C %s --skip-old-files", guard.Dir, guard.HomeFolder, profile.Home))
	}
	if place.Checkout != "" {
		lines = append(lines, l.gitLines()...)
	}
	for _, supply := range l.Supplies {
		lines = append(lines, supply.Setup)
	}
	return strings.Join(append(lines, l.Script.Setup...), "\n")
}

// gitLines make the checkout look like a fresh clone that is on the situation's branch, so that hooks which ask git get ordinary answers.
func (l *launcher) gitLines() []string {
	place, usual, branch := l.Script.Place, cmp.Or(l.Guard.Checkout.Branch, "main"), l.Script.When.BranchIn(l.Guard.Checkout)
	git := func(args ...string) string { return "git " + shellquote.Join(args...) }
	lines := []string{
		git("branch", "-M", usual),
		git("remote", "add", "origin", "https://github.com/example/"+path.Base(cmp.Or(place.Main, place.Checkout))+".git"),
		git("update-ref", "refs/remotes/origin/"+usual, "HEAD"),
		git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/"+usual),
		git("branch", "--quiet", "--set-upstream-to", "origin/"+usual),
	}
	if place.Main == "" && branch != usual {
		return append(lines, git("checkout", "--quiet", "-b", branch))
	} else if place.Main == "" {
		return lines
	}
	// git makes a worktree only in an empty folder, and on a branch that no other checkout is on.
	if branch == usual {
		lines = append(lines, git("checkout", "--quiet", "--detach"))
	}
	draft := path.Join("/tmp", path.Base(place.Checkout))
	lines = append(lines, git("worktree", "add", "--quiet", "--no-checkout", "-B", branch, draft), shellquote.Join("cd", place.Checkout))
	index := git("reset", "--quiet")
	if l.Guard.Committed.AsCommitted() {
		// The main checkout's index fits these files too, and making one would read them all.
		lines, index = append(lines, l.projectScript()), shellquote.Join("cp", place.Main+"/.git/index")+` "$(git rev-parse --git-dir)"`
	}
	return append(lines, "rm -rf .git", shellquote.Join("mv", draft+"/.git", "."), git("worktree", "repair"), index)
}
