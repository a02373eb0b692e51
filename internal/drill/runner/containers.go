package runner

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

const (
	rootUser = "0:0"
	// Installs without root go here. Its bin/ comes first in PATH.
	userPrefix = profile.Home + "/.local"
)

// containers holds the container in which the steps run, and the images committed from its predecessors.
type containers struct {
	image string
	// root says that something will run as root.
	root bool
	box  *sandbox.Container
	now  placement
	// online are the variables, such as the proxy's, that a command needs for the network. They are not recorded.
	online  map[string]string
	commits []string
}

// placement is what a step needs of its container. A step with another placement gets a new container.
type placement struct {
	box     int
	network drill.Network
	// cli is the volume of the CLI that it has, if any.
	cli string
}

func (r *runner) place(i int) placement {
	stage := r.Stages[i]
	p := placement{box: stage.Box, network: stage.Network}
	for j, other := range r.Stages {
		if other.Box == stage.Box {
			p.cli = cmp.Or(p.cli, r.clis[j].Volume)
		}
	}
	if p.network == drill.ForLogins && r.clis[i].failure != nil {
		p.network = drill.Offline
	}
	return p
}

// enter makes the first container, or moves the files to a new one, unless the present one will do.
func (r *runner) enter(ctx context.Context, p placement) (err error) {
	first := r.box == nil
	if !first {
		if p == r.now {
			return nil
		}
		if r.image, err = r.box.Commit(ctx); err != nil {
			return err
		}
		r.commits = append(r.commits, r.image)
		r.box.Remove(ctx)
	}
	spec := sandbox.Spec{
		Run: r.ID, Image: r.image, Lifetime: r.Deadline + 10*time.Minute,
		Grants: sandbox.Grants{Root: r.root, Capabilities: r.File.Capabilities, Devices: r.File.Devices},
	}
	if p.cli != "" {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Volume: p.cli, Path: profile.InstallDir})
	}
	r.now, r.online = p, nil
	switch p.network {
	case drill.ForSteps:
		r.box, r.online, err = r.host.Online(ctx, spec)
	case drill.ForLogins:
		// The home is a copy that is in no commit, so the login never reaches an image.
		spec.Network, spec.Mounts = cmp.Or(r.host.Settings.LoginNetwork, "default"), append(spec.Mounts, sandbox.Mount{Path: profile.Home, Writable: true})
		fallthrough
	default:
		r.box, err = r.host.Engine.Start(ctx, spec)
	}
	if err != nil && len(r.File.Devices)+len(r.File.Capabilities) > 0 && r.host.Engine.Ping(ctx) == nil {
		return &result.Failure{Step: "sandbox", Message: "the engine may lack a device or a capability that the drill asks for: " + err.Error()}
	}
	if err != nil || !first {
		return err
	}
	return r.seed(ctx)
}

func (r *runner) seed(ctx context.Context) error {
	path, err := command.Succeed(ctx, r.box, command.Spec{Argv: []string{"printenv", "PATH"}})
	if err != nil {
		return fmt.Errorf("reading the image's PATH: %w", err)
	}
	r.values[drill.VarPath] = userPrefix + "/bin:" + strings.TrimSpace(path.Stdout)
	r.values = r.values.With(r.File.Env)
	return errors.Join(r.copyIn(ctx, r.File.Workspace, profile.Workspace, nil), r.copyIn(ctx, r.File.Shared, drill.SharedDir, func(h *tar.Header) {
		h.Uid, h.Gid, h.Mode = 0, 0, h.Mode&^0o222
	}))
}

// copyIn puts an input, if the name is not empty, at a path in the sandbox. Adjust may be nil.
func (r *runner) copyIn(ctx context.Context, name, to string, adjust func(*tar.Header)) error {
	if name == "" {
		return nil
	}
	input := r.Inputs[name]
	file, err := guard.Snapshots(r.host.Work).Open(input.Snapshot)
	// A worker on another host lacks the snapshot. It takes one from the same path, which must give the same digest.
	if errors.Is(err, fs.ErrNotExist) {
		_, _ = guard.Snapshot(r.host.Work, input.Path, input.LeftOut...)
		file, err = guard.Snapshots(r.host.Work).Open(input.Snapshot)
	}
	if err != nil {
		return &result.Failure{Step: "copy", Message: fmt.Sprintf("this worker's %s is missing, or differs from the run's", input.Path)}
	}
	defer func() { _ = file.Close() }()
	moved, out := io.Pipe()
	defer func() { _ = moved.Close() }()
	go func() { out.CloseWithError(retarget(tar.NewWriter(out), tar.NewReader(file), to, adjust)) }()
	return r.box.CopyIn(ctx, "/", moved)
}

func retarget(out *tar.Writer, in *tar.Reader, to string, adjust func(*tar.Header)) error {
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return out.Close()
		} else if err != nil {
			return err
		}
		header.Name, header.Format, header.PAXRecords = path.Join(to, strings.TrimPrefix(header.Name, guard.Dir[1:]))[1:], tar.FormatUnknown, nil
		if adjust != nil {
			adjust(header)
		}
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(out, in); err != nil {
			return err
		}
	}
}

// close removes the services, the container and the images. What it cannot remove is left to the run's clean-up.
func (r *runner) close(ctx context.Context) {
	for _, s := range r.services {
		s.release(errors.New("it ran until the drill ended"))
		<-s.ended
	}
	if r.box != nil {
		r.box.Remove(ctx)
	}
	for _, image := range slices.Backward(r.commits) {
		_ = r.host.Engine.RemoveCommit(ctx, image)
	}
}
