package install

import (
	"cmp"
	_ "embed"
	"errors"
	"strconv"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

//go:embed digests.js
var digestsScript string

// locateScript takes the binary's name and digestsScript. It uses the image's Node, since an install may bring its own.
const locateScript = `node=$(command -v node)
PATH=` + profile.InstallDir + `/bin:` + scriptHome + `/.local/bin:` + scriptHome + `/bin:$PATH
binary=$(command -v "$1") || { echo "the install left no $1" >&2; exit 1; }
printf '%s\n' "$binary" "$PATH"
cd ` + profile.InstallDir + ` && find . -type f -print0 | LC_ALL=C sort -z | "$node" -e "$2" "$binary" || exit
du -sk .`

// locate finds the binary that an install left, and measures the install.
func locate(run step, bin string) (Installed, error) {
	found, err := run("", command.Spec{Argv: append(command.Shell(locateScript), "sh", bin, digestsScript)})
	lines := strings.Split(found.Stdout, "\n")
	if err != nil || len(lines) < 5 {
		return Installed{}, cmp.Or(err, errors.New("the binary could not be located"))
	}
	kibibytes, _ := strconv.ParseInt(strings.TrimRight(lines[4], "\t ."), 10, 64)
	return Installed{Binary: lines[0], Path: lines[1], Digest: lines[2], Tree: lines[3], Bytes: kibibytes << 10}, nil
}
