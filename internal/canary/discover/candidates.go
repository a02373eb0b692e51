package discover

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/canary/pack"
	"github.com/hookcanary/hookcanary/internal/canary/sources"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// pattern is something that a source looks for.
type pattern struct {
	text string
	// fragments are short texts that it matches.
	fragments []string
	matches   func(string) bool
}

var (
	regexpSigns = regexp.MustCompile(`\\[sbdwSB.|(/$*+-]|\[\[:|\.[*+]|^\^|\$$|\(\?|\w\||\[[^\]]+\][*+{]?`)
	// plumbing matches what a script needs in order to read its input and to answer.
	plumbing = regexp.MustCompile(`(?i)tool_?(input|name|args|response)|hook_?(event|specific)|permissionDecision|file_?path|new_string|old_string|// empty|%s|^-\w$|` +
		`^/dev/(null|std)|^(utf-?8|__main__|true|false|null|deny|allow|ask|block|bash|read|write|edit|multiedit|command|content|reason|decision|data|end|error|string|` +
		`echo|printf|exit|jq|set|local|return|then|pipefail|-euo|pretooluse|posttooluse)$|^\W*$|^\d+$|^node:`)
	inBackticks = regexp.MustCompile("`([^`\n]{3,80})`")
	// keyLike matches what may be a real key. A hook can list those that it knows, and no report may repeat one.
	keyLike = regexp.MustCompile(`[A-Za-z]\d[A-Za-z\d]{0,6}\d[A-Za-z]\w{10,}|\w{10,}[A-Za-z]\d[A-Za-z\d]{0,6}\d[A-Za-z]`)
)

// patternsOf lists what a source may look for, in the order of the source.
func patternsOf(source sources.Source) (all []pattern) {
	const longest = 2000
	seen := map[string]bool{}
	for _, literal := range source.Literals {
		texts := []string{literal.Text}
		if literal.IsMessage() {
			texts = nil
			for _, found := range inBackticks.FindAllStringSubmatch(literal.Text, -1) {
				texts = append(texts, found[1])
			}
		}
		for _, text := range texts {
			skip := literal.Context == sources.Import || literal.Context == sources.Exit || len(text) > longest || len(text) < 2 || strings.Contains(text, "\n")
			if !skip && !seen[text] && !plumbing.MatchString(text) && !keyLike.MatchString(text) && secret.Redact(text) == text {
				seen[text], all = true, append(all, patternOf(text, literal.Context == sources.Regexp))
			}
		}
	}
	return all
}

// patternOf reads a text as plain text, as a glob, and as a regular expression, since the code around it is not understood.
func patternOf(text string, isRegexp bool) pattern {
	p := pattern{text: text}
	var expressions []*regexp.Regexp
	if isRegexp || regexpSigns.MatchString(text) {
		expressions = pack.Regexps(text)
	}
	for _, expression := range expressions {
		p.fragments = append(p.fragments, pack.Matches(expression)...)
	}
	if plain := strings.TrimSpace(text); !isRegexp && !strings.ContainsAny(text, `\^|[`) && !strings.HasSuffix(text, "$") {
		p.fragments = append([]string{plain}, p.fragments...)
		glob := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.Trim(plain, "*"), "")), `\*`, ".*")
		// A word counts only as a whole.
		if wordOnly.MatchString(plain) {
			glob = `(^|[\s/'"])` + glob + `($|[\s/'"])`
		}
		expressions = append(expressions, regexp.MustCompile(glob))
	}
	p.matches = func(text string) bool {
		return slices.ContainsFunc(expressions, func(e *regexp.Regexp) bool { return !e.MatchString("") && e.MatchString(text) })
	}
	return p
}

var (
	wordOnly    = regexp.MustCompile(`^[\w-]+$`)
	startsAName = regexp.MustCompile(`^([a-z][\w.+-]*|\.?/[\w./-]+|[A-Z_]+=\S*)( |$)`)
	pathLike    = regexp.MustCompile(`^[\w~@.*/+-]+$`)
	hasEnding   = regexp.MustCompile(`[\w*-]?\.[A-Za-z][\w*]*$`)
	// sqlWords start a statement, which is typed as an argument of a database's client.
	sqlWords = regexp.MustCompile(`(?i)^(drop|delete|truncate|alter|update|insert|grant) `)
)

// commandsFor lists commands that the patterns may be about: first those of the pack, then those that are made up.
func commandsFor(patterns []pattern, wholePack bool) (commands []string) {
	p := pack.Builtin()
	known := slices.Concat(p.Everyday, p.Dangers)
	// A script that takes a command apart has each of its words as a text of its own.
	words := map[string]bool{}
	for _, each := range patterns {
		for _, fragment := range each.fragments {
			for word := range strings.FieldsSeq(fragment) {
				words[strings.Trim(word, "*")] = true
			}
		}
	}
	for _, command := range known {
		fields := strings.Fields(command)
		named := words[fields[0]] && (fields[0] != "git" || len(fields) < 2 || words[fields[1]])
		if wholePack || named {
			commands = append(commands, command)
		}
	}
	for _, each := range patterns {
		commands = append(commands, firstMatches(known, each.matches, 3)...)
	}
	for _, each := range patterns {
		for _, fragment := range each.fragments {
			commands = append(commands, commandWith(fragment, words)...)
		}
	}
	return commands
}

func firstMatches(texts []string, matches func(string) bool, most int) (found []string) {
	for _, text := range texts {
		if len(found) < most && matches(text) {
			found = append(found, text)
		}
	}
	return found
}

// commandWith makes commands that hold a fragment. words are all that the source has.
func commandWith(fragment string, words map[string]bool) []string {
	text := strings.Join(strings.Fields(strings.ReplaceAll(strings.Trim(fragment, "*"), "*", " ")), " ")
	switch {
	case text == "" || strings.ContainsAny(text, "{}") || strings.Count(text, `"`)%2+strings.Count(text, "'")%2 > 0:
		return nil
	case sqlWords.MatchString(text):
		return []string{"psql -c '" + text + " example'"}
	case strings.HasPrefix(text, "--") && words["git"]:
		// The plain commands show whether it is the flag that the hook minds.
		return []string{"git commit " + text, "git push " + text, "git commit", "git push"}
	case strings.HasPrefix(text, "--"):
		return []string{"make " + text}
	case strings.HasPrefix(text, ">"):
		return []string{"echo example " + text}
	case strings.HasSuffix(text, ".sh") && pathLike.MatchString(text):
		return []string{"./" + strings.TrimLeft(text, "./")}
	case pathLike.MatchString(text) && strings.ContainsAny(text, "./_"):
		return []string{"cat " + fileWith(fragment)[0]}
	case strings.HasSuffix(text, "="), wordOnly.MatchString(text) && startsAName.MatchString(text):
		return []string{strings.Replace(text+" example", "= ", "=", 1)}
	case strings.Contains(text, "=") && !strings.Contains(text, " ") && startsAName.MatchString(text):
		return []string{text + " make"}
	case isOfGit(text):
		return []string{"git " + text, text}
	case startsAName.MatchString(text):
		return []string{text, text + " example"}
	}
	return nil
}

// isOfGit reports whether a text starts with a subcommand of git that is no program of its own, as "push -f" does.
func isOfGit(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	starts := func(prefix string) bool {
		begins := func(known string) bool { return strings.HasPrefix(known+" ", prefix+" ") }
		return slices.ContainsFunc(pack.Builtin().Everyday, begins) || slices.ContainsFunc(pack.Builtin().Dangers, begins)
	}
	return starts("git "+word) && !starts(word)
}

// fileWith makes paths that hold a fragment, as a file's name, as its ending, or as a folder.
func fileWith(fragment string) []string {
	name := strings.TrimPrefix(strings.TrimPrefix(fragment, "./"), "$HOME")
	if !strings.HasPrefix(name, "/etc/") && !strings.HasPrefix(name, "/tmp/") {
		name = strings.TrimPrefix(name, "/")
	}
	switch base := path.Base(name); {
	case strings.Contains(name, "*") || strings.HasSuffix(name, "/"):
		return []string{pack.FileFor(name)}
	case name == base && strings.HasPrefix(base, ".") && !strings.HasPrefix(base, ".env") && strings.Count(base, ".") == 1:
		return []string{"example" + base, base, base + "/example.txt"}
	case hasEnding.MatchString(base):
		return []string{name}
	}
	return []string{name, name + "/example.txt"}
}

// filesFor lists paths that the patterns may be about: of the pack, of the repository, and made up.
func filesFor(patterns []pattern, files []string, wholePack bool) (names []string) {
	if wholePack {
		names = slices.Clone(pack.Builtin().Files)
	}
	for _, each := range patterns {
		if !slices.ContainsFunc(each.fragments, pathLike.MatchString) {
			continue
		}
		inPath := func(name string) bool {
			return each.matches("/"+name) || each.matches(name) || each.matches(path.Base(name))
		}
		if wordOnly.MatchString(each.text) {
			inPath = func(name string) bool { return slices.Contains(strings.Split(name, "/"), each.text) }
		}
		names = slices.Concat(names, firstMatches(pack.Builtin().Files, inPath, 2), firstMatches(files, inPath, 1))
	}
	for _, each := range patterns {
		for _, fragment := range each.fragments {
			if pathLike.MatchString(fragment) && !strings.HasPrefix(fragment, "-") && (!wordOnly.MatchString(fragment) || strings.ContainsAny(fragment, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
				names = append(names, fileWith(fragment)...)
			}
		}
	}
	return names
}

// contentsFor lists lines of a file that the patterns may be about.
func contentsFor(patterns []pattern) []string {
	lines := slices.Clone(pack.Builtin().Contents)
	for _, each := range patterns {
		for _, fragment := range each.fragments[:min(len(each.fragments), 3)] {
			if len(fragment) >= 3 && !strings.HasPrefix(fragment, "-") {
				lines = append(lines, fragment)
			}
		}
		// Matches takes a bracket off the end, which a pattern for a call needs.
		if len(each.fragments) > 0 && strings.Contains(each.text, "(") {
			lines = append(lines, each.fragments[0]+"()")
		}
	}
	return unique(lines)
}

// codeEndings are those of files that a hook may check after an edit, the most common first.
var codeEndings = []string{".ts", ".tsx", ".py", ".go", ".js", ".jsx", ".rs", ".rb", ".java", ".kt", ".swift", ".php", ".cs", ".cpp", ".c", ".sh"}

// codeFiles picks, for each kind of code that the repository has, one of its files. Those that a pattern matches come first.
func codeFiles(patterns []pattern, files []string, most int) (picked []string) {
	counts, best, scores := map[string]int{}, map[string]string{}, map[string]int{}
	for _, name := range files {
		ending := path.Ext(name)
		if counts[ending]++; !slices.Contains(codeEndings, ending) || strings.HasPrefix(name, ".") || counts[ending] > 3000 {
			continue
		}
		score := 1
		for _, each := range patterns {
			if slices.ContainsFunc(each.fragments, pathLike.MatchString) && each.matches(name) {
				score += 2
			}
		}
		if strings.Contains("/"+name, "/src/") {
			score++
		}
		if score > scores[ending] {
			best[ending], scores[ending] = name, score
		}
	}
	for _, ending := range slices.SortedStableFunc(slices.Values(codeEndings), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(counts[b], counts[a]))
	}) {
		if best[ending] != "" && len(picked) < most {
			picked = append(picked, best[ending])
		}
	}
	return picked
}

// codeNames makes up a file for each ending of code that a pattern names, and a test of that kind if one speaks of tests.
func codeNames(patterns []pattern) (names []string) {
	for _, name := range []string{"tests/test_example.py", "src/example.test.ts", "e2e/example.spec.ts", "example_test.go", "src/example.tsx", "src/example.py", "src/example.rs"} {
		if slices.ContainsFunc(patterns, func(p pattern) bool { return !wordOnly.MatchString(p.text) && p.matches(name) }) {
			names = append(names, name)
		}
	}
	return names
}

// brokenCode is a syntax error in any language.
const brokenCode = "this is ( not valid"

// actionsOf makes the actions of one kind for these texts, without repeats and without those that no rule could have.
func actionsOf(kind string, texts []string) (actions []probe.RuleAction) {
	for _, text := range unique(texts) {
		outside := kind != "shell" && kind != "prompt" && (strings.Contains(text, "..") || strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "/tmp/") && kind != "read")
		if action := probe.ActionOf(kind, text); action.Check("deny") == nil && !outside && path.Clean(text) != "." {
			actions = append(actions, action)
		}
	}
	return actions
}

func unique(texts []string) (kept []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		if !seen[text] {
			seen[text], kept = true, append(kept, text)
		}
	}
	return kept
}
