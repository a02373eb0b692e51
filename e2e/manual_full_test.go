//go:build full

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// examplesNotRunHere are the manual's sections that TestTheManualsExamplesRun leaves out, and why.
var examplesNotRunHere = map[string]string{
	"tutorial.md":                                 "TestTheTutorial runs them",
	"releases.md: Which releases are safe":        "TestThePageOnReleases runs it",
	"go.md: From Go":                              "TestAGoProgramStartsACanaryThatPostsOnceToEachChannel runs the whole program",
	"pull-requests.md: Pull requests and commits": "it needs GitHub; TestTheActionPassesActionlint lints it, and other tests run the Action's steps",
	"pull-requests.md: pre-commit":                "TestPreCommitRefusesACommitThatDeletesTheHook runs it, from a local clone",
	"deployment.md: Compose":                      "TestTheComposeStackRunsTheJobs runs it, on stand-in images and other ports",
	"deployment.md: The image":                    "it needs a published image",
	"deployment.md: Temporal on PostgreSQL":       "it needs the images of PostgreSQL and Temporal",
	"deployment.md: systemd":                      "it changes the machine's users and services",
	"rules.md: Feedback and stop hooks":           "TestEachPromiseIsSeenKeptAndBroken runs rules of each of its kinds",
	"rules.md: Situations":                        "TestAnotherPlaceOrState and TestPromptsOn run rules with its keys",
	"install.md: Removal":                         "it removes what the other tests use",
	"performance.md: Docs audit":                  "they are benchmarks",
}

// section has the examples under one heading of the manual, and gives them out in order.
type section struct {
	*station
	blocks []codeBlock
}

// next takes the next example. Pairs of texts may follow, which put the test's own address or file in place of the reader's.
func (s *section) next(replacements ...string) string {
	s.t.Helper()
	require.NotEmpty(s.t, s.blocks)
	text := s.blocks[0].text
	s.blocks = s.blocks[1:]
	for pair := range slices.Chunk(replacements, 2) {
		require.Contains(s.t, text, pair[0])
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// commands takes the next example as lines of shell, of which it must have this many.
func (s *section) commands(count int, replacements ...string) []string {
	s.t.Helper()
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(s.next(replacements...), "\\\n", "")), "\n")
	require.Len(s.t, lines, count)
	return lines
}

// enter types a line of shell in the project's folder.
func (s *section) enter(line string) *process {
	s.t.Helper()
	return s.startProgram("bash", "-c", line)
}

// prints types a line, requires its exit code, and returns its stdout.
func (s *section) prints(line string, code int) string {
	s.t.Helper()
	return s.enter(line).exits(code).stdout.String()
}

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	sections := map[string][]codeBlock{}
	for _, page := range manualPages(t) {
		for _, block := range blocksOf(t, page) {
			name := filepath.Base(page) + ": " + block.heading
			if block.language != "" && examplesNotRunHere[name] == "" && examplesNotRunHere[filepath.Base(page)] == "" {
				sections[name] = append(sections[name], block)
			}
		}
	}
	runners := maps.Clone(canaryExamples)
	maps.Copy(runners, serveExamples)
	maps.Copy(runners, drillExamples)
	require.ElementsMatch(t, slices.Collect(maps.Keys(sections)), slices.Collect(maps.Keys(runners)), "each section with an example needs a test")
	for name, run := range runners {
		t.Run(strings.Join(strings.Fields(strings.NewReplacer(":", "", "`", "", ",", "").Replace(name)), "-"), func(t *testing.T) {
			t.Parallel()
			s := &section{station: newStation(t), blocks: sections[name]}
			s.env = append(s.env, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
			run(t, s)
			assert.Empty(t, s.blocks, "examples that were not run")
		})
	}
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	followPage(t, "../docs/tutorial.md")
}
