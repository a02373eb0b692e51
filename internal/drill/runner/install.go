package runner

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

//go:embed scripts/unpack.sh
var unpackScript string

const (
	lacksBinaries = 3
	fetchScript   = `git init --quiet; git fetch --quiet --depth 1 -- "$1" "${2:-HEAD}"; git checkout --quiet FETCH_HEAD`
	// missingScript prints those of its arguments that are not on PATH.
	missingScript = `for name; do type -P -- "$name" >/dev/null || echo "$name"; done`
)

// installer is one install step.
type installer struct {
	*runner
	drill.Install
	prefix string
}

func (r *runner) install(ctx context.Context, spec drill.Install) error {
	in := installer{runner: r, Install: spec, prefix: userPrefix}
	if r.step().Root {
		in.prefix = "/usr/local"
	}
	in.Binaries = in.known().ExpandAll(in.Binaries)
	r.facts.Install = &judge.Install{Used: in.Mode}
	if in.Mode == drill.FromRelease || in.Mode == drill.Auto {
		r.facts.Install.Used = drill.FromRelease
		lack, err := in.release(ctx)
		switch {
		case err != nil || !judge.Passed(r.facts.Checks):
			return err
		case lack == "" || in.Mode == drill.FromRelease:
			if r.that(lack == "", "install", "the release to provide "+strings.Join(in.Binaries, ", "), lack) && in.Mode == drill.Auto {
				r.note("installed from the release")
			}
			return nil
		}
		r.facts.Install.Used, r.facts.Install.Fallback = drill.FromSource, lack
		r.note("fell back to the source, since %s", strings.Join(strings.Fields(lack), " "))
	}
	return in.build(ctx)
}

func (in installer) known() drill.Values { return in.spec(in.step().Program, nil).Env }

// do runs one of the install's commands, and records it under this name, unless that is empty.
func (in installer) do(ctx context.Context, name, dir string, argv ...string) (command.Result, error) {
	spec := in.spec(in.step().Program, drill.Values{"PREFIX": in.prefix})
	if spec.Argv, spec.Dir, spec.Timeout = argv, dir, in.step().Timeout.Or(install.DefaultTimeout); name != "" {
		spec.Folder = filepath.Join(in.folder, name)
	}
	return in.run(ctx, spec)
}

// release installs the release, and returns why it could not, if so. A wrong digest is a failed check instead, with no
// fallback.
func (in installer) release(ctx context.Context) (lack string, err error) {
	archive := fmt.Sprint("/var/tmp/release-", in.at+1)
	if err := in.copyIn(ctx, in.Release.File, archive, nil); err != nil {
		return "", err
	}
	if in.Release.URL != "" {
		got, err := in.do(ctx, "download", "/", "curl", "--fail", "--silent", "--show-error", "--location", "--globoff", "--retry", "2",
			"--output", archive, "--url", in.known().Expand(in.Release.URL))
		if err != nil || got.ExitCode != 0 {
			return "the release could not be downloaded: " + judge.Ending(got), err
		}
	}
	sum, err := in.do(ctx, "digest", "/", "sha256sum", archive)
	if err != nil {
		return "", err
	}
	digest, _, _ := strings.Cut(sum.Stdout, " ")
	if in.facts.Install.SHA256 = digest; in.Release.SHA256 != nil {
		wanted := strings.ToLower(in.known().Expand(*in.Release.SHA256))
		if !in.that(sum.ExitCode == 0 && digest == wanted, "checksum", "the release's SHA-256 to be "+wanted, "it is "+digest+", so nothing was unpacked") {
			return "", nil
		}
	}
	folder := path.Join(in.prefix, "opt", fmt.Sprint("release-", in.at+1))
	unpacked, err := in.do(ctx, "unpack", "/", drill.Bash(unpackScript, append([]string{archive, folder, in.prefix + "/bin"}, in.Binaries...)...)...)
	if unpacked.ExitCode == lacksBinaries {
		return "the release has no program " + strings.TrimSpace(unpacked.Stdout), err
	}
	in.that(err != nil || unpacked.ExitCode == 0, "install", "the release to unpack with the image's tar or unzip", judge.Ending(unpacked))
	return "", err
}

// build runs the script or builds the source, and then looks for the binaries.
func (in installer) build(ctx context.Context) error {
	before, err := in.missing(ctx, "")
	if err != nil {
		return err
	}
	if in.Mode == drill.FromScript {
		script := in.step().Commands()[0]
		script.Timeout = yamlfile.Duration(script.Timeout.Or(install.DefaultTimeout))
		err = in.command(ctx, script, "script", drill.Values{"PREFIX": in.prefix})
	} else {
		err = in.source(ctx)
	}
	if err != nil || len(in.Binaries) == 0 || judge.Step(in.step(), "", *in.facts).Verdict == result.Fail {
		return err
	}
	after, err := in.missing(ctx, "binaries")
	if err != nil {
		return err
	}
	if in.that(len(after) == 0, "install", strings.Join(in.Binaries, ", ")+" on PATH", "PATH has no "+strings.Join(after, ", ")) && len(before) == 0 {
		in.note("%s was on PATH before this step too", strings.Join(in.Binaries, ", "))
	}
	return nil
}

func (in installer) missing(ctx context.Context, record string) ([]string, error) {
	if len(in.Binaries) == 0 {
		return nil, nil
	}
	found, err := in.do(ctx, record, "/", drill.Bash(missingScript, in.Binaries...)...)
	if found.ExitCode != 0 {
		return in.Binaries, err
	}
	return strings.Fields(found.Stdout), err
}

func (in installer) source(ctx context.Context) error {
	dir := fmt.Sprint("/var/tmp/source-", in.at+1)
	if err := in.copyIn(ctx, in.Source.Dir, dir, nil); err != nil {
		return err
	}
	if _, err := in.do(ctx, "", "/", "mkdir", "-p", dir, in.prefix+"/bin"); err != nil {
		return err
	}
	if in.Source.Git != "" {
		address := in.known().Expand(in.Source.Git)
		fetched, err := in.do(ctx, "fetch", dir, drill.Bash(fetchScript, address, in.known().Expand(in.Source.Ref))...)
		if err != nil || !in.that(fetched.ExitCode == 0, "install", "the source at "+address, judge.Ending(fetched)) {
			return err
		}
	}
	built, err := in.do(ctx, "build", dir, drill.Bash(in.Source.Build)...)
	if err == nil {
		in.that(built.ExitCode == 0, "install", "the source to build", judge.Ending(built))
	}
	return err
}
