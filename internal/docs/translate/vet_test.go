package translate

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/moby/sys/atomicwriter"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/docs/gateway/gatewaytest"
)

// everySegment answers each segment of a request with the template, in which ${2} is the segment's English.
func everySegment(template string) func(request, *response) {
	segment := regexp.MustCompile(`<(\d+)>(.*)</\d+>`)
	return func(q request, r *response) { r.Text = segment.ReplaceAllString(q.Text, "<${1}>"+template+"</${1}>") }
}

func TestAnswerThatIsNoTranslationIsNeverStored(t *testing.T) {
	const long = "---\ntitle: Getting started\n---\n\n## Install\n\nInstall the tool.\n\n## Run\n\nStart it with a flag.\n"
	for name, c := range map[string]struct {
		page, answer string
		want         error
	}{
		"the key":                  {"Hello.\n", "Hallo " + gatewaytest.Key, errCredential},
		"the key, split":           {"Hello.\n", "Hallo " + gatewaytest.Key[:4] + "\x01" + gatewaytest.Key[4:], errCredential},
		"a refusal":                {long, "I cannot help with that.", errEnglish},
		"a refusal of one segment": {"Do this with that.\n", "I’m sorry, I can’t do this.", errEnglish},
		"a refusal in German":      {long, "Dabei kann ich nicht helfen.", errRepeated},
		"English":                  {long, "${2}", errUnchanged},
		"English, one sentence":    {"Hello world.\n", "${2}", errUnchanged},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "de", pages("a"))
			f.write(files{"docs/a.mdx": c.page})
			f.gateway.Misbehave(everySegment(c.answer))
			report := f.run()
			require.Len(t, report.Failed, 1)
			assert.Equal(t, "after 3 attempts: "+c.want.Error(), report.Failed[0].Error)
			assert.NoFileExists(t, f.Dir+"/de/a.mdx")
			assert.NoDirExists(t, f.Dir+"/.translation-cache.d/sections")

			f.gateway.Misbehave(nil)
			assert.Equal(t, []string{"de/a.mdx"}, f.run().Translated)
		})
	}
}

func TestKeyIsKeptOutOfTheNavigation(t *testing.T) {
	f := newFixture(t, "de", files{"docs/docs.json": `{"navigation": {"groups": [{"group": "Guides", "pages": ["a"]}]}}`, "docs/a.mdx": "Hello.\n"})
	f.gateway.Misbehave(func(q request, r *response) {
		if strings.Contains(q.Text, "Guides") {
			everySegment(gatewaytest.Key)(q, r)
		}
	})
	require.Len(t, f.run().Failed, 1)
	for path, text := range f.snapshot() {
		assert.NotContains(t, text, gatewaytest.Key, path)
	}
}

func TestSoundAnswersThatLookSuspiciousAreAccepted(t *testing.T) {
	r := &run{Options: Options{Keep: []string{"Just do it."}}, credentials: []string{"sk-1234"}}
	for name, segments := range map[string][]segment{
		"names":               {{"Docker Compose", "Docker Compose"}, {"Bring Your Own Key", "Bring Your Own Key"}, {"npm, yarn, pnpm", "npm, yarn, pnpm"}},
		"a kept term":         {{"Just do it.", "Just do it."}},
		"a quoted message":    {{"It prints this message when the file is absent:", "Fehlt die Datei, erscheint diese Meldung:"}, {"cannot open the file.", "cannot open the file."}},
		"synonyms":            {{"Delete", "削除"}, {"Remove", "削除"}, {"Erase", "削除"}},
		"a repeated sentence": {{"See below.", "Siehe unten."}, {"See below.", "Siehe unten."}},
		"a key from the page": {{"The default key is sk-1234.", "Der Standardschlüssel ist sk-1234."}},
		"English in a quote":  {{`Click "Help with this".`, `Klicke auf „Help with this“.`}},
	} {
		assert.NoError(t, r.vet(segments), name)
	}
}

func TestSavedSectionThatHoldsTheKeyIsAskedForAgain(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	f.run()
	saved, err := filepath.Glob(f.Dir + "/.translation-cache.d/sections/*")
	require.NoError(t, err)
	require.Len(t, saved, 1)
	text, err := os.ReadFile(saved[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(saved[0], []byte(strings.Replace(string(text), "{1}", "{1} "+os.Getenv(config.EnvTranslateAPIKey), 1)), 0o600))
	require.NoError(t, os.Remove(f.Dir+"/de/a.mdx"))
	f.run()
	assert.Equal(t, ru("«About a and» `code`.\n"), f.read("de/a.mdx"))
}

func TestRefusalAsAStopReasonIsNotRetried(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	f.gateway.Misbehave(func(_ request, r *response) { r.StopReason = "refusal" })
	report := f.run()
	require.Len(t, report.Failed, 1)
	assert.Contains(t, report.Failed[0].Error, "the model declined")
	assert.Len(t, f.gateway.Take(), 1)
}

func TestExhaustedCreditStopsTheRunAtOnce(t *testing.T) {
	for _, message := range []string{"Your credit balance is too low to access the Anthropic API.", "You have reached your specified API usage limits."} {
		f := newFixture(t, "de", many(20))
		f.gateway.Misbehave(func(_ request, r *response) { r.Status, r.Message = http.StatusBadRequest, message })
		report := f.run()
		assert.Contains(t, report.Stopped, message)
		assert.Equal(t, 20, report.Pending)
		assert.LessOrEqual(t, len(f.gateway.Take()), f.MaxConcurrent)
	}
}

func TestTempFilesOfAKilledRunAreRemoved(t *testing.T) {
	f := newFixture(t, "de", pages("a"))
	f.Cache = filepath.Join(f.root, "cache.json")
	f.run()
	f.write(files{"docs/.tmp-notes.txt": "a person's file", ".tmp-other.json1": "another program's file"})
	before := f.snapshot()
	for _, file := range []string{f.Dir + "/de/a.mdx", f.Dir + "/docs.json", f.Cache} {
		// A writer that is not closed leaves what a kill leaves.
		_, err := atomicwriter.New(file, 0o600)
		require.NoError(t, err)
	}
	require.Len(t, f.snapshot(), len(before)+3)
	f.run()
	assert.Equal(t, before, f.snapshot())
}

func TestNavigationWithADuplicateKeyIsNotRewritten(t *testing.T) {
	f := newFixture(t, "de", pages("a", "b"))
	f.write(files{"docs/docs.json": `{"navigation": {"pages": ["a"], "pages": ["b"]}}`})
	_, err := Run(t.Context(), f.Options)
	require.ErrorContains(t, err, `docs.json:1: the key "pages" appears twice`)
	assert.Empty(t, f.sent())
}
