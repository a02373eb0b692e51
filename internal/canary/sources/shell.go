package sources

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for an expansion whose value is not known.
const unknown = "\x00"

type shellReader struct {
	text     string
	literals []Literal
	// values has the variables that are set, with their text if that is plain. read has all that are used.
	values map[string]string
	read   []string
	// deniers are the functions that deny, and contexts has that of each word with a special one.
	deniers  []string
	contexts map[*syntax.Word]string
}

// parseShell returns a script's words, and the variables that it reads and does not set.
func parseShell(text string) ([]Literal, []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(text, "\r\n", "\n")), "")
	if err != nil {
		return quotedIn(text, 1), nil
	}
	r := &shellReader{text: strings.ReplaceAll(text, "\r\n", "\n"), values: map[string]string{}, contexts: map[*syntax.Word]string{}}
	syntax.Walk(file, r.visit)
	return r.literals, slices.DeleteFunc(r.read, func(name string) bool { _, set := r.values[name]; return set })
}

func (r *shellReader) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		if deniesInShell.MatchString(r.source(node.Body)) {
			r.deniers = append(r.deniers, node.Name.Value)
		}
	case *syntax.Assign:
		if node.Name != nil && (node.Value == nil || !strings.Contains(r.source(node.Value), node.Name.Value+":-")) {
			r.values[node.Name.Value] = r.render(node.Value)
		}
	case *syntax.WordIter:
		r.values[node.Name.Value] = unknown
	case *syntax.ParamExp:
		if node.Param != nil && !slices.Contains(r.read, node.Param.Value) {
			r.read = append(r.read, node.Param.Value)
		}
	case *syntax.IfClause:
		// A deny for want of a program is one that no action can reach.
		if !slices.ContainsFunc(node.Cond, func(test *syntax.Stmt) bool { return strings.Contains(r.source(test), "command -v") }) {
			r.markDeny(node.Then)
		}
	case *syntax.CaseItem:
		r.markDeny(node.Stmts)
	case *syntax.Block:
		r.markDeny(node.Stmts)
	case *syntax.UnaryTest:
		if word, ok := node.X.(*syntax.Word); ok && (node.Op == syntax.TsExists || node.Op == syntax.TsRegFile) {
			r.contexts[word] = Exists
		}
	case *syntax.CallExpr:
		r.markCall(node.Args)
	case *syntax.Word:
		if r.contexts[node] == inlineScript {
			r.addScript(node)
			return false
		}
		r.addWord(node)
	}
	return true
}

// inlineScript is the context of the argument of `bash -c`.
const inlineScript = "inline script"

var shellWithScript = regexp.MustCompile(`^(ba|da|z)?sh -[a-z]*c$`)

// addScript reads the argument of `bash -c` as the script that it is.
func (r *shellReader) addScript(word *syntax.Word) {
	literals, variables := parseShell(strings.ReplaceAll(r.render(word), unknown, "${_}"))
	for _, literal := range literals {
		literal.Line += int(word.Pos().Line()) - 1
		r.literals = append(r.literals, literal)
	}
	r.read = append(r.read, variables...)
}

func (r *shellReader) source(node syntax.Node) string {
	return r.text[min(node.Pos().Offset(), node.End().Offset()):min(int(node.End().Offset()), len(r.text))]
}

var (
	deniesInShell = regexp.MustCompile(`\bexit 2\b|permissionDecision|"decision"`)
	runners       = []string{".", "source", "bash", "sh", "exec", "python", "python3", "node", "bun", "uv", "tsx", "npx", "ruby", "perl"}
)

func (r *shellReader) markCall(args []*syntax.Word) {
	for i, arg := range args {
		text, program := r.render(arg), path.Base(r.render(args[0]))
		switch {
		case i > 1 && shellWithScript.MatchString(program+" "+r.render(args[i-1])):
			r.contexts[arg] = inlineScript
		case program == "exit" && i == 1:
			r.contexts[arg] = Exit
		case program == "read" && i > 0:
			r.values[text] = unknown
		case (i == 0 || slices.Contains(runners, program)) && scriptName.MatchString(text[strings.LastIndex(text, unknown)+1:]):
			r.contexts[arg] = Import
		case i > 0 && (program == "[" || program == "test") && slices.Contains([]string{"-e", "-f"}, r.render(args[i-1])):
			r.contexts[arg] = Exists
		}
	}
}

// markDeny marks the first message of a list of commands that ends in a deny.
func (r *shellReader) markDeny(list []*syntax.Stmt) {
	var message *syntax.Word
	for _, statement := range list {
		call, _ := statement.Cmd.(*syntax.CallExpr)
		if call == nil || len(call.Args) == 0 {
			continue
		}
		for _, arg := range call.Args[1:] {
			if message == nil && (Literal{Text: strings.ReplaceAll(r.render(arg), unknown, "x")}).IsMessage() {
				message = arg
			}
		}
		if message != nil && (slices.Contains(r.deniers, r.render(call.Args[0])) || deniesInShell.MatchString(r.source(call))) {
			r.contexts[message] = Deny
			return
		}
	}
}

func (r *shellReader) addWord(word *syntax.Word) {
	line, context, text := int(word.Pos().Line()), r.contexts[word], r.render(word)
	pieces := strings.Split(text, unknown)
	switch {
	case context == Import || context == Exists:
		pieces = pieces[len(pieces)-1:]
	case context == Deny:
		pieces = []string{slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) })}
	case (Literal{Text: strings.ReplaceAll(text, unknown, "x")}).IsMessage():
		pieces = []string{strings.ReplaceAll(text, unknown, "x")}
	}
	for _, piece := range pieces {
		// A word of several lines is a list, or a program in another language, such as jq.
		if strings.Contains(piece, "\n") && context == "" {
			r.literals = append(append(r.literals, quotedIn(piece, line)...), linesOf(piece, line)...)
		} else if piece != "" {
			r.literals = append(r.literals, Literal{Text: piece, Line: line, Context: context})
			if strings.Count(piece, `"`) >= 2 && strings.Contains(piece, "(") {
				r.literals = append(r.literals, quotedIn(piece, line)...)
			}
		}
	}
}

// render is a word's text without its quotes, and with the value of each variable that is known.
func (r *shellReader) render(word *syntax.Word) string {
	if word == nil {
		return unknown
	}
	return r.renderParts(word.Parts, false)
}

var (
	escapedInQuotes = regexp.MustCompile("\\\\([$`\"\\\\])")
	escapedSpace    = strings.NewReplacer(`\ `, " ", `\'`, "'", `\"`, `"`)
)

func (r *shellReader) renderParts(parts []syntax.WordPart, inQuotes bool) string {
	const longestValue = 4 << 10
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if inQuotes {
				out.WriteString(escapedInQuotes.ReplaceAllString(part.Value, "$1"))
			} else {
				out.WriteString(escapedSpace.Replace(part.Value))
			}
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(r.renderParts(part.Parts, true))
		case *syntax.ParamExp:
			if value := r.valueOf(part); value != "" && len(value) < longestValue {
				out.WriteString(value)
			} else {
				out.WriteString(unknown)
			}
		default:
			out.WriteString(unknown)
		}
	}
	return out.String()
}

func (r *shellReader) valueOf(expansion *syntax.ParamExp) string {
	if expansion.Param == nil || expansion.Exp != nil || expansion.Repl != nil || expansion.Index != nil {
		return ""
	}
	return r.values[expansion.Param.Value]
}
