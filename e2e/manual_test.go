package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

// codeBlock is an example in the manual. One with no language shows parts of what the block before it prints.
type codeBlock struct{ heading, language, text string }

func blocksOf(t *testing.T, page string) (blocks []codeBlock) {
	heading := ""
	for _, match := range regexp.MustCompile("(?ms)^#+ ([^\n]*)|^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(contentOf(t, page), -1) {
		if match[1] != "" {
			heading = match[1]
		} else {
			blocks = append(blocks, codeBlock{heading, match[2], match[3]})
		}
	}
	return blocks
}

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	return append(pages, "../README.md")
}

// followPage types a page's shell blocks one after another. A line must succeed, unless its comment gives another exit code.
func followPage(t *testing.T, page string) {
	p, printed := newProject(t).write("here", ".").write("gitconfig", "[user]\nname = reader\nemail = reader@example.invalid\n"), ""
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, block := range blocksOf(t, page) {
		switch block.language {
		case "sh":
			script := regexp.MustCompile(`(?m)^(.*?) +# exits (\d+)$`).ReplaceAllString(block.text, `code=0; $1 || code=$$?; test $$code = $2`)
			printed = shellIn(t, p.dir, `cd "$(cat here)"`+"\n"+script+`pwd >"$HERE"`, "HERE="+filepath.Join(p.dir, "here"), "CANARY_WORK="+p.work,
				"PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "GIT_CONFIG_GLOBAL="+filepath.Join(p.dir, "gitconfig"), "CANARY_CLIS="+pinned("claude"))
		case "":
			for line := range strings.Lines(strings.ReplaceAll(block.text, "…", "")) {
				assert.Contains(t, words(printed), words(line))
			}
		}
	}
	assert.Empty(t, p.leftovers())
}

func TestThePageOnReleases(t *testing.T) {
	t.Parallel()
	followPage(t, "../docs/releases.md")
}

// `make test-full` runs the other pages' examples. This quick test shows that their commands, flags and keys exist.
func TestTheManualsExamplesAreAccepted(t *testing.T) {
	t.Parallel()
	commands, files := 0, 0
	for _, page := range manualPages(t) {
		for _, block := range blocksOf(t, page) {
			for _, line := range regexp.MustCompile(`(?m)^(?:\w+=\S+ )*hookcanary ([^#>\n]*)`).FindAllStringSubmatch(block.text, -1) {
				if args, err := shellquote.Split(line[1]); block.language == "sh" && assert.NoError(t, err) {
					assert.Contains(t, newProject(t).start(append(args, "--help")...).exits(0).stdout.String(), "hookcanary "+args[0], page)
					commands++
				}
			}
			// pull-requests.md has other programs' files, which the tests of the Action read.
			if block.language == "yaml" && filepath.Base(page) != "pull-requests.md" && !strings.HasPrefix(block.text, "#") {
				assert.True(t, decodes[config.File](block) || decodes[drill.File](block) || decodes[[]drill.Step](block) || decodes[profile.Profile](block), "%s:\n%s", page, block.text)
				files++
			}
		}
	}
	assert.Greater(t, min(commands, files), 20)
	assert.False(t, decodes[config.File](codeBlock{text: "schedules: {wacth: every 15m}"}))
}

func decodes[T any](block codeBlock) bool {
	_, err := yamlfile.Decode("example", block.text, new(T))
	return err == nil
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(contentOf(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, page) || link[2] == "" {
				continue
			}
			var anchors []string
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(contentOf(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
			}
			assert.True(t, slices.Contains(anchors, link[2]), "%s: %s", page, link[0])
		}
	}
}

func TestTheManualListsEachProfilesVars(t *testing.T) {
	t.Parallel()
	manual := contentOf(t, "../docs/profiles.md")
	files, err := filepath.Glob("../internal/agent/profile/builtin/*.yaml")
	require.NoError(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		for _, used := range regexp.MustCompile(`\.Vars\.(\w+)`).FindAllStringSubmatch(contentOf(t, file), -1) {
			assert.Regexp(t, "(?m)^\\|[^|]*`"+used[1]+"`[^|]*\\|[^|]*\\b"+name+"\\b", manual, "the var %s of %s", used[1], name)
		}
	}
}
