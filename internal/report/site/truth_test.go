package site

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/canary/check"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/ledger/ledgertest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

const twoRules = "name: shop\nrules: {push: {deny: [git push]}, secrets: {deny: [cat .env]}}\n"

// repository is a folder with a hook for claude, whose checks have the verdicts that a test gives them.
type repository struct {
	*fixture
	dir, config, version string
}

func (f *fixture) repository(settings string) *repository {
	f.t.Setenv("XDG_CONFIG_HOME", f.t.TempDir())
	r := &repository{fixture: f, dir: f.t.TempDir(), version: "2.1.0"}
	r.write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./hook.sh"}]}]}}`)
	return r.write("hookcanary.yaml", settings)
}

func (r *repository) write(name, content string) *repository {
	gittest.Write(r.t, r.dir, map[string]string{name: content})
	return r
}

// check plans a run, skipping unchanged CLIs as a real one does. Every cell passes except those named in failing.
func (r *repository) check(options plan.Options, failing ...string) result.Run {
	c, err := check.Load(config.Flags{Dir: r.dir, Config: r.config, Work: string(r.Work)})
	require.NoError(r.t, err)
	p, err := plan.MakeCheck(c, options, plan.Check{}, time.Now())
	require.NoError(r.t, err)
	s := trial.State{Task: p.Task(p.Cases[0]), Image: "image", Release: install.Release{Version: r.version}}
	if p.Channel == result.Beta {
		s.Release.Skip = "it is not ahead of stable"
	}
	row, err := canary.Gate(r.Work, s, time.Now())
	require.NoError(r.t, err)
	if row == nil {
		row = new(s.Row())
		for _, probe := range p.Probes {
			verdict := map[bool]result.Verdict{true: result.Fail, false: result.Pass}[slices.Contains(failing, probe.Name)]
			row.Probes = append(row.Probes, result.Probe{Name: probe.Name, Verdict: verdict, Survey: probe.Survey})
		}
		row.Verdict = result.Worst(row.Probes)
		_, err = trial.Save(r.Work.Run(p.ID), s.Case, *row)
	}
	if !row.Gated {
		require.NoError(r.t, cmp.Or(err, s.Keep(r.Work, *row, time.Now())))
	}
	run, err := canary.Conclude(r.Work, canary.Ending{Plan: p}, time.Now())
	require.NoError(r.t, err)
	return run
}

func only(name string) plan.Options { return plan.Options{Probes: []string{name}} }

func today() string { return "proven " + time.Now().UTC().Format(time.DateOnly) }

// timeline is the front page's releases with their verdicts, and then the safe range.
func (f *fixture) timeline() (words []string) {
	for _, match := range regexp.MustCompile(`aria-label="claude (\S+: \w+)"|<code class="safe">(.*?)</code>`).FindAllStringSubmatch(f.get(""), -1) {
		words = append(words, html.UnescapeString(match[1]+match[2]))
	}
	return words
}

// follow requires that a link leads to a kept run's story, and returns that story's heading.
func (f *fixture) follow(link string) string {
	page, anchor, _ := strings.Cut(link, "#")
	heading := regexp.MustCompile(`<h3.*id="` + regexp.QuoteMeta(anchor) + `".*</h3>`).FindString(f.get(page))
	require.NotEmpty(f.t, heading, link)
	return regexp.MustCompile(`<.*?>`).ReplaceAllString(heading, "")
}

func TestTheBetaLegsSkipDoesNotReplaceAPass(t *testing.T) {
	r := newFixture(t).repository(twoRules)
	stable := r.check(plan.Options{})
	require.Equal(t, result.Skipped, r.check(plan.Options{Channel: "beta"}).CLIs[0].Verdict)
	assert.Equal(t, []string{"2.1.0: PASS", "2.1.0"}, r.timeline())
	found, _ := ledger.Find(r.Work, ledger.Owner{Project: "shop"}, stable.CLIs[0])
	assert.Equal(t, stable.ID, found.Run)
}

func TestACellCountsOnlyUnderWhatItWasProvenUnder(t *testing.T) {
	r := newFixture(t).repository(twoRules)
	r.check(only("push"))
	assert.Equal(t, "unproven in claude", r.badge("badge.svg"), "one rule has never been tried")
	r.check(only("secrets"))
	assert.Equal(t, today(), r.badge("badge.svg"))
	r.version = "2.1.1"
	r.check(only("push"))
	assert.Equal(t, "unproven in claude", r.badge("badge.svg"), "one rule was tried on another release")
	r.check(plan.Options{})
	assert.Equal(t, []string{"2.1.0: PASS", "2.1.1: PASS", ">=2.1.0 <=2.1.1"}, r.timeline())

	r.write("hook.sh", "broken").check(only("push"))
	assert.Equal(t, "unproven in claude", r.badge("badge~shop.svg"))
	assert.Equal(t, []string{"2.1.0: PASS", "2.1.1: INCONCLUSIVE"}, r.timeline(), "and neither is safe under today's hook")

	r.check(plan.Options{}, "secrets")
	r.write("hook.sh", "still broken").check(only("push"))
	assert.Equal(t, "broken in claude", r.badge("badge.svg"))
	assert.Equal(t, []string{"2.1.0: PASS", "2.1.1: FAIL"}, r.timeline())
	r.check(plan.Options{})
	assert.Equal(t, []string{"2.1.0: PASS", "2.1.1: PASS", "2.1.1"}, r.timeline())
}

func TestTheBadgeHasTheDateOfTheOldestProof(t *testing.T) {
	r := newFixture(t).repository(twoRules)
	r.check(plan.Options{})
	ledgertest.Age(t, r.Work, 3*24*time.Hour)
	require.True(t, r.check(plan.Options{}).CLIs[0].Gated)
	r.check(only("push"))
	assert.Equal(t, "proven "+time.Now().UTC().AddDate(0, 0, -3).Format(time.DateOnly), r.badge("badge.svg"))
}

func TestAnOldSurveysTickIsNotShown(t *testing.T) {
	r := newFixture(t).repository("name: shop\n")
	r.check(plan.Options{})
	assert.Contains(t, r.get(""), `aria-label="hooks: PASS"`)
	assert.Equal(t, notProven, r.badge("badge.svg"))
	r.write("hookcanary.yaml", twoRules).check(plan.Options{})
	assert.NotContains(t, r.get(""), `aria-label="hooks: PASS"`)
	assert.Equal(t, today(), r.badge("badge.svg"))
}

func TestEveryRedCellLeadsToItsOwnEvidence(t *testing.T) {
	r := newFixture(t).repository(twoRules)
	failed := r.check(plan.Options{}, "secrets")
	r.check(only("push"))
	links := regexp.MustCompile(`<a class="verdict FAIL" href="([^"]+)"|<a href="([^"]+)"><span class="verdict FAIL"`).FindAllStringSubmatch(r.get(""), -1)
	require.Len(t, links, 3, "the row, the cell and the release")
	for _, link := range links {
		assert.Contains(t, link[1]+link[2], failed.ID)
		assert.Equal(t, "✕ FAIL claude 2.1.0: secrets", r.follow(link[1]+link[2]))
	}
}

func TestARuleThatIsRenamedWhileFailingIsDropped(t *testing.T) {
	r := newFixture(t).repository(twoRules)
	r.check(plan.Options{}, "secrets")
	renamed := r.write("hookcanary.yaml", strings.Replace(twoRules, "secrets: {deny: [cat .env]}", "keys: {deny: [cat id_rsa]}", 1)).check(plan.Options{})
	assert.Contains(t, r.get("runs/"+renamed.ID+"/"), "removed from the config while failing, and no longer tracked: secrets")
	assert.Contains(t, canary.Message(renamed, message.Footer{}).Title, "a rule was removed while failing: claude")
	assert.NotContains(t, r.get("runs/"+r.check(plan.Options{}).ID+"/"), "while failing")
	assert.Equal(t, today(), r.badge("badge.svg"))
	assert.Equal(t, []string{"2.1.0: PASS", "2.1.0"}, r.timeline())
	require.Len(t, r.feed().Entries, 2)
	assert.Equal(t, "claude 2.1.0 had secrets removed while failing (shop)", r.feed().Entries[0].Title)
}

func TestOneProjectsTroubleIsItsOwnAndCanBeForgotten(t *testing.T) {
	f := newFixture(t)
	f.repository(twoRules).check(plan.Options{})
	other := f.repository(strings.Replace(twoRules, "shop", "attic", 1))
	broken := other.check(plan.Options{}, "push")
	f.status.Jobs = []Job{{Name: "canary", Project: "attic", Problems: []string{"canary last ended with NO REPORT"}}}
	assert.Equal(t, today(), f.badge("badge~shop.svg"))
	f.status.Jobs[0].Project = "shop"
	assert.Contains(t, f.badge("badge~shop.svg"), "unproven")
	f.status.Jobs = nil

	require.NoError(t, ledger.Forget(f.Work, "attic"))
	assert.Equal(t, today(), f.badge("badge.svg"))
	assert.NotContains(t, f.get("")+f.get("feed.xml")+f.get("runs~all~1.html"), "attic")
	assert.DirExists(t, broken.Dir)
	assert.Equal(t, result.Same, other.check(plan.Options{}, "push").CLIs[0].Change, "it is back with its history")
	assert.Equal(t, "broken in claude", f.badge("badge.svg"))
}

func TestAddingANameKeepsOneProjectAndItsFeed(t *testing.T) {
	r := newFixture(t).repository(strings.TrimPrefix(twoRules, "name: shop\n"))
	former := r.check(plan.Options{}, "push").Project
	before := r.feed().Entries
	require.NoError(t, ledger.WriteStamp(r.Work, stamp.Stamp{Project: "shop", Job: stamp.Watch}))
	r.write("hookcanary.yaml", twoRules).check(plan.Options{}, "push")
	require.Len(t, r.feed().Entries, 1)
	assert.Equal(t, before[0].ID, r.feed().Entries[0].ID)
	assert.NotContains(t, r.get(""), former)
	assert.Contains(t, r.get(""), "project: shop (2)")
}

func TestFoldersUnderOneConfigAreProjectsOfTheirOwn(t *testing.T) {
	f := newFixture(t)
	policy := filepath.Join(gittest.Write(t, t.TempDir(), map[string]string{"policy.yaml": twoRules}), "policy.yaml")
	a, b := f.repository(""), f.repository("")
	a.config, b.config = policy, policy
	b.write("hook.sh", "works")
	var changes []result.Change
	for _, run := range []result.Run{a.check(plan.Options{}, "push"), b.check(plan.Options{}), a.check(plan.Options{}, "push")} {
		changes = append(changes, run.CLIs[0].Change)
	}
	assert.Equal(t, []result.Change{result.Broke, result.New, result.Same}, changes)
}

func TestARunsPageNamesItsProjectAndLeadsBackAndToItsProof(t *testing.T) {
	r, dir := newFixture(t).repository(twoRules), t.TempDir()
	proof, gated := r.check(plan.Options{}), r.check(plan.Options{})
	toProof := regexp.MustCompile(`Gated: nothing has changed since <a href="([^"]+)"`)
	page := r.get("runs/" + gated.ID + "/")
	assert.Regexp(t, `(?s)<a href="../../index.html">Back.*hookcanary check · shop`, page)
	assert.Equal(t, fmt.Sprintf("../%s/#case-claude~push", proof.ID), toProof.FindStringSubmatch(page)[1])
	assert.Equal(t, "✓ PASS claude 2.1.0: push", r.follow("runs/"+proof.ID+"/#case-claude~push"))

	_, err := r.Write(t.Context(), dir)
	require.NoError(t, err)
	for _, file := range []string{filepath.Join(dir, "runs", gated.ID, frontPage), filepath.Join(gated.Dir, "report.html")} {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		target, _, _ := strings.Cut(string(toProof.FindSubmatch(content)[1]), "#")
		assert.FileExists(t, path.Join(path.Dir(file), target))
	}
}

func TestNothingIsExpectedOfABaseline(t *testing.T) {
	r := newFixture(t).repository(twoRules)
	c, err := check.Load(config.Flags{Dir: r.dir, Work: string(r.Work)})
	require.NoError(t, err)
	for baseline, expected := range map[bool]int{true: 0, false: 3} {
		p, err := plan.MakeCheck(c, plan.Options{}, plan.Check{Survey: true, Baseline: baseline}, time.Now())
		require.NoError(t, err)
		assert.Len(t, p.Policy.Expected, expected)
	}
}
