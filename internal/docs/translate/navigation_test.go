package translate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func compact(document, path string) string { return gjson.Get(document, path+"|@ugly").Raw }

func TestNavigationKeepsItsOtherKeysAndTheirOrder(t *testing.T) {
	const before, after = "{\n\t\"z\": 1.50,  \"name\": \"A <b> & \\u00e9\",\n\t\"navigation\": ", ",\n\t\"a\": [1,2]\n}"
	const tabs = `[{"icon":"book","tab":"Docs","groups":[{"group":"Start","root":"a","expanded":true,"pages":[{"group":"Deep","pages":["b"]}]}]}]`
	f := newFixture(t, "pt-br", pages("a", "b"))
	f.write(files{"docs/docs.json": before + `{"global": {"anchors": []}, "tabs": ` + tabs + `, "directory": "card"}` + after})
	f.run()
	config := f.read("docs.json")
	assert.True(t, strings.HasPrefix(config, before) && strings.HasSuffix(config, after), config)
	assert.Equal(t, ru(`{"global":{"anchors":[]},"languages":[{"language":"en","tabs":`+tabs+`},{"language":"pt-BR","tabs":`+
		`[{"icon":"book","tab":"«Docs»","groups":[{"group":"«Start»","root":"pt-br/a","expanded":true,"pages":[{"group":"«Deep»","pages":["pt-br/b"]}]}]}]}],"directory":"card"}`),
		compact(config, "navigation"))
	f.settled()
}

func TestNavigationThatHasLanguagesIsUpdatedInPlace(t *testing.T) {
	f := newFixture(t, "de,ja", pages("a", "new"))
	f.write(files{
		"docs/docs.json": `{"navigation": {"products": [{"product": "P", "languages": [
			{"language": "en", "groups": [{"group": "Old", "pages": ["a"]}, {"group": "New", "pages": ["new"]}]}, {"$ref": "de.json"}]}]}}`,
		"docs/de.json":  `{"language": "de", "groups": [{"group": "Alt", "pages": ["de/a", "de/impressum", "de/gone"]}], "banner": {"content": "Hallo"}}`,
		"docs/de/a.mdx": "A", "docs/de/impressum.mdx": "Nur hier",
	})
	f.run()
	assert.Equal(t, ru(`{"language":"de","groups":[{"group":"Alt","pages":["de/a","de/impressum"]},{"group":"«New»","pages":["de/new"]}],"banner":{"content":"Hallo"}}`),
		compact(f.read("de.json"), "@this"))
	assert.Contains(t, f.read("docs.json"), `{"$ref": "de.json"}`)
	assert.Equal(t, `["ja/new"]`, compact(f.read("docs.json"), "navigation.products.0.languages.2.groups.1.pages"))
	f.settled()
}

func TestEnglishInAFolderOfItsOwn(t *testing.T) {
	f := newFixture(t, "de", pages("v1/en/a", "v1/en/b"))
	f.write(files{"docs/v1/en/a.mdx": "[B](/v1/en/b)\n"})
	assert.Equal(t, []string{"v1/de/a.mdx", "v1/de/b.mdx"}, f.run().Translated)
	assert.Contains(t, f.read("v1/de/a.mdx"), "(/v1/de/b)")
	f.settled()
}

// With no navigation to tell of a language, a second run must still not take its pages for English ones.
func TestTranslationsAreNeverTranslated(t *testing.T) {
	for _, page := range []string{"a", "en/a", "v2/en/a"} {
		for name, config := range map[string]string{"mint.json": `{"navigation": [{"group": "G", "pages": ["` + page + `"]}]}`, "docs.json": "{}"} {
			f := newFixture(t, "de", files{"docs/" + name: config, "docs/" + page + ".mdx": "A"})
			assert.Len(t, f.run().Translated, 1)
			assert.Empty(t, f.run().Translated, "%s in %s", page, name)
			assert.Equal(t, config, f.read(name))
		}
	}
}
