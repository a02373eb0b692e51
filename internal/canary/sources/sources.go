// Package sources reads a hook's scripts, and the data files that they name, for the texts and patterns that the hook looks for.
// It parses shell and JavaScript itself. Python is parsed, and TypeScript's types are removed, in the sandbox.
package sources

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/digest"
)

// File is a file as the sandbox gives it.
type File struct {
	// Path is absolute, with its links followed.
	Path string `json:"path"`
	Text string `json:"text"`
	// Strings are those of a Python script, and Script is a TypeScript file as JavaScript.
	Strings []Literal `json:"strings"`
	Script  string    `json:"script"`
	// Opaque is set for a compiled program, or a file that is too large.
	Opaque bool `json:"opaque"`
}

// Literal is a text or a pattern in a source.
type Literal struct {
	Text string `json:"text"`
	// File is empty for the hook's own command.
	File string `json:"file"`
	Line int    `json:"line"`
	// Context is one of the constants below, or the name of the call or the key that the text is given to.
	Context string `json:"context"`
}

// The contexts that have a meaning of their own.
const (
	// Import is a module or a script that the source loads or runs.
	Import = "import"
	// Exit is an exit code.
	Exit = "exit"
	// Deny is the first message of a block of shell that denies.
	Deny = "deny"
	// Exists is a path whose presence the source tests.
	Exists = "exists"
	// Regexp is a pattern that the language itself marks as one.
	Regexp = "regexp"
)

// Source is all that is known of one hook's code.
type Source struct {
	Literals []Literal
	// Files are the scripts and data files, the hook's own script first.
	Files []string
	// Text is all of them, with the hook's command.
	Text string
	// Variables are those that it reads and does not set.
	Variables []string
	// Opaque is set if some of the code could not be read.
	Opaque bool
	// AnswersElsewhere is set by the caller if all its answers are for other events than the one at which it is being looked at.
	AnswersElsewhere bool
}

// Reader reads files by their absolute paths. One that does not exist is nil.
type Reader func(names []string) ([]*File, error)

// The limits of what is read for one hook.
const (
	maxFiles    = 40
	maxLiterals = 2000
)

// Follow reads a hook's command, and all that it loads. Relative paths are looked for in the folder of the file that names them,
// and then in each of roots. Only files under roots are read, and of data files only those that readable accepts.
func Follow(command string, roots []string, read Reader, readable func(name string) bool) (Source, error) {
	s := Source{Text: command}
	s.Literals, s.Variables = parseShell(command)
	// Any word of the command can be its script.
	for _, word := range slices.Clone(s.Literals) {
		if word.Context = Import; scriptName.MatchString(word.Text) {
			s.Literals = append(s.Literals, word)
		}
	}
	for next := 0; next < len(s.Literals) && len(s.Files) < maxFiles; {
		var names []string
		for _, literal := range s.Literals[next:] {
			names = append(names, slices.DeleteFunc(namedBy(literal, roots), func(name string) bool { return !readable(name) })...)
		}
		next = len(s.Literals)
		files, err := read(names)
		if err != nil {
			return s, err
		}
		for _, file := range files {
			inside := func(root string) bool { return strings.HasPrefix(file.Path, root+"/") }
			if file != nil && !slices.Contains(s.Files, file.Path) && slices.ContainsFunc(roots, inside) && readable(file.Path) && !strings.Contains(file.Path, "/node_modules/") {
				s.add(*file)
			}
		}
	}
	if len(s.Literals) > maxLiterals {
		s.Literals, s.Opaque = s.Literals[:maxLiterals], true
	}
	return s, nil
}

func (s *Source) add(file File) {
	if file.Text == "" {
		s.Opaque = s.Opaque || file.Opaque
		return
	}
	literals, variables := file.Strings, []string(nil)
	switch firstLine, _, _ := strings.Cut(file.Text, "\n"); {
	case dataName.MatchString(file.Path):
		literals = parseData(file)
	case file.Strings != nil:
	case file.Script != "" || jsName.MatchString(file.Path) || strings.HasPrefix(firstLine, "#!") && jsRuntime.MatchString(firstLine):
		literals = parseJavaScript(file)
	case strings.HasSuffix(file.Path, "sh") || strings.HasSuffix(strings.TrimSpace(firstLine), "sh") || path.Ext(file.Path) == "" && !strings.HasPrefix(firstLine, "#!"):
		literals, variables = parseShell(file.Text)
	default:
		literals, s.Opaque = quotedIn(file.Text, 1), true
	}
	for _, found := range environment.FindAllStringSubmatch(file.Text, -1) {
		variables = append(variables, found[1])
	}
	for i := range literals {
		literals[i].File = file.Path
	}
	s.Literals, s.Variables = append(s.Literals, literals...), append(s.Variables, variables...)
	s.Files, s.Text = append(s.Files, file.Path), s.Text+"\n"+file.Text
}

var (
	scriptName  = regexp.MustCompile(`^\S.*\.(sh|bash|py|[cm]?[jt]s|rb|pl)$|^[\w./@-]*/[\w-]+$`)
	jsName      = regexp.MustCompile(`\.[cm]?[jt]s$`)
	jsRuntime   = regexp.MustCompile(`node|bun|deno|tsx`)
	dataName    = regexp.MustCompile(`\.(json|jsonc|ya?ml|toml|txt|conf|cfg|list|patterns|regex)$`)
	listName    = regexp.MustCompile(`(?i)block|deny|pattern|rule|polic|protect|forbid|allow|guard|danger|banned`)
	privateName = regexp.MustCompile(`(?i)secret|credential|token|passw|auth|\.env|^settings|^package|lock\.`)
	environment = regexp.MustCompile(`(?:environ(?:\.get\(|\[)|getenv\(|process\.env[.\[])["']?(\w+)`)
)

// namedBy lists the paths that a literal can stand for, if it names code or a list of patterns.
func namedBy(literal Literal, roots []string) (names []string) {
	name, folders := literal.Text, roots
	if literal.File != "" {
		folders = append([]string{path.Dir(literal.File)}, roots...)
	}
	var forms []string
	switch base := path.Base(name); {
	case strings.ContainsAny(name, "*\n") || len(name) > 300:
	case literal.Context == Import && strings.HasSuffix(literal.File, ".py"):
		module := strings.ReplaceAll(strings.TrimLeft(name, "."), ".", "/")
		forms, folders = []string{module + ".py", module + "/__init__.py"}, []string{folders[0], path.Dir(folders[0])}
	case literal.Context == Import && jsName.MatchString(literal.File):
		if stem := strings.TrimSuffix(name, ".js"); strings.HasPrefix(name, ".") {
			forms, folders = []string{name, stem + ".ts", stem + ".js", name + "/index.ts", name + "/index.js"}, folders[:1]
		}
	case literal.Context == Import:
		forms = []string{name}
	// A hook also names the files that it protects, whose content must not be tried.
	case dataName.MatchString(name) && listName.MatchString(base):
		forms = []string{name}
	case dataName.MatchString(name) && !privateName.MatchString(base) && literal.File != "" && !slices.Contains(roots, folders[0]):
		forms, folders = []string{name}, folders[:1]
	}
	for _, form := range forms {
		// A path that followed a variable starts with a slash, as an absolute one does.
		if path.IsAbs(form) {
			names = append(names, path.Clean(form))
		}
		for _, folder := range folders {
			names = append(names, path.Join(folder, form))
		}
	}
	return names
}

// Digest changes whenever the code or its data does.
func (s Source) Digest() string { return digest.Of(s.Text) }

var (
	// An answer inside hookSpecificOutput must name its event. The others can be given at any event.
	answersForOneEvent = regexp.MustCompile(`permissionDecision|additionalContext|updatedInput|"behavior"`)
	answersForAnyEvent = regexp.MustCompile(`\bdecision["']?\s*[:=]|exit[ (]+2\b|exitCode = 2|return 2\b|SystemExit\(2`)
	eventName          = regexp.MustCompile(`hookEventName(?:\\?["']?\s*:\s*\\?["'](\w+)\\?["'])?`)
)

// CanAnswer reports whether the code has some way to deny a call or to tell the agent something.
func (s Source) CanAnswer() bool {
	return !s.AnswersElsewhere && (s.Opaque || answersForOneEvent.MatchString(s.Text) || answersForAnyEvent.MatchString(s.Text))
}

// AnsweredEvents lists the events that the code's answers name. It is empty if an answer could be given at any event.
func (s Source) AnsweredEvents() (events []string) {
	if s.Opaque || answersForAnyEvent.MatchString(s.Text) {
		return nil
	}
	for _, found := range eventName.FindAllStringSubmatch(s.Text, -1) {
		if found[1] == "" {
			return nil
		}
		events = append(events, found[1])
	}
	return events
}

// ExitsOne reports whether the code ends with exit code 1 somewhere on purpose.
func (s Source) ExitsOne() bool {
	return slices.ContainsFunc(s.Literals, func(l Literal) bool { return l.Context == Exit && l.Text == "1" })
}

var (
	// sentence matches several words, or the punctuation of Chinese and Japanese, which have no spaces.
	sentence    = regexp.MustCompile(`^\W*(\p{Lu}[\p{Ll}']+|\p{Lu}{4,}:|[^\x00-\x7f]\S*)\S* \S+ \S+|^[^\\|]*\pL[.:,] \pL+ \pL+ \pL+|^(\pL+ ){5}|\pL[。！，]`)
	denyWords   = regexp.MustCompile(`(?i)^\W*(blocked|denied|refus)|is not allowed|is forbidden|is blocked`)
	denyContext = regexp.MustCompile(`(?i)deny|block|reject|^reason$|permissionDecisionReason`)
)

// IsMessage reports whether the literal is a sentence for somebody to read, and not something to look for.
func (l Literal) IsMessage() bool { return l.Context != Regexp && sentence.MatchString(l.Text) }

// Denies reports whether the literal is the message of one of the source's ways to deny.
func (l Literal) Denies() bool {
	inShell := l.File == "" || strings.HasSuffix(l.File, "sh")
	return l.Context == Deny || !inShell && l.IsMessage() && (denyWords.MatchString(l.Text) || denyContext.MatchString(l.Context))
}
