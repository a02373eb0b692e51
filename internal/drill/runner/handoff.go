package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/report"
)

// maxPacked limits each archive of a handoff package to what a sandbox worker can send home.
const maxPacked = 60 << 20

func (e *agentStep) handoffDir() string { return filepath.Join(e.folder, "handoff") }

// pack writes the workspace and the shared data as archives, which keep links and modes and cannot be taken for evidence.
func (e *agentStep) pack(ctx context.Context) error {
	if err := os.MkdirAll(e.handoffDir(), 0o700); err != nil {
		return err
	}
	err := e.packFolder(ctx, profile.Workspace)
	if err == nil && e.File.Shared != "" {
		err = e.packFolder(ctx, drill.SharedDir)
	}
	return err
}

func (e *agentStep) archiveOf(dir string) string {
	return filepath.Join(e.handoffDir(), path.Base(dir)+".tar")
}

// packFolder leaves out a folder that is past the limit.
func (e *agentStep) packFolder(ctx context.Context, dir string) error {
	stream, err := e.box.CopyOut(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	file, err := os.OpenFile(e.archiveOf(dir), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(stream, maxPacked+1))
	if err := errors.Join(err, file.Close()); err != nil || size <= maxPacked {
		return err
	}
	return os.Remove(file.Name())
}

// describeHandoff writes the package's prompt, and its instructions.
func (e *agentStep) describeHandoff() error {
	replay := e.Drill.ReplayOf(e.Variation())
	var b strings.Builder
	fmt.Fprintf(&b, "# Handoff: %s\n\nNo agent did this step of the drill %s, since %s.\n\n## The task\n\n%s\n",
		report.Prose(e.step().Name), report.Prose(e.Drill.Name), report.Prose(e.facts.Agent.Handoff), report.Fenced(e.Prompt))
	if bootstrap := e.observed.Usage.Bootstrap; len(bootstrap) > 0 {
		fmt.Fprintf(&b, "Read these before you write anything: %s.\n\n", report.Prose(strings.Join(bootstrap, ", ")))
	}
	b.WriteString("## To resume\n\n1. Unpack the files, here into a new folder `task`, outside this sealed one:\n\n")
	unpack := []string{"mkdir task"}
	for _, dir := range []string{profile.Workspace, drill.SharedDir} {
		if _, err := os.Stat(e.archiveOf(dir)); err == nil {
			unpack = append(unpack, fmt.Sprintf(`tar -xf "$handoff/%s.tar" -C task`, path.Base(dir)))
		} else if dir == profile.Workspace || e.File.Shared != "" {
			unpack = append(unpack, fmt.Sprintf("# %s is past the limit of %d MiB, so copy it from the drill's folder", dir, maxPacked>>20))
		}
	}
	b.WriteString(report.Fenced("handoff=<the folder of this file>\n" + strings.Join(unpack, "\n")))
	b.WriteString("\n2. Do the task in `task/workspace`, yourself or with any agent. `prompt.txt` has it as plain text. What it calls `/shared` is in `task/shared`.\n")
	b.WriteString("3. Hand the work back. The drill runs again, with your workspace in the agent's place, through the validation and the later steps:\n\n")
	resume := "task/workspace"
	if slices.IndexFunc(e.File.Steps, func(s drill.Step) bool { return s.Agent != nil && s.Name != e.step().Name }) >= 0 {
		resume = fmt.Sprint(e.at+1, "=", resume)
	}
	b.WriteString(report.Fenced(replay + " --resume " + resume))
	b.WriteString("\n## The validation, as it stands\n\n" + e.validationTable())
	return errors.Join(e.write("handoff/README.md", b.String()), e.write("handoff/prompt.txt", e.Prompt))
}
