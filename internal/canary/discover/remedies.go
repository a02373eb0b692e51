package discover

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// patched is the Variant in which each safeguard has its Patch.
const patched = "the patch"

// remedies proposes a change to the settings for each finding that lies there, and makes the trials that went wrong again with it.
func (r *run) remedies() {
	for i, found := range r.assessed() {
		if found.Covered || found.Status != result.Dead && len(found.WeakSpots) == 0 {
			continue
		}
		splice, trials := r.remedy(i, found)
		old := splice.At(r.texts[splice.File])
		if old == "" || len(trials) == 0 {
			continue
		}
		line := 1 + strings.Count(settings.Span{Start: 0, End: splice.Start + 1}.At(r.texts[splice.File]), "\n")
		r.Guards[i].Patch = &result.Patch{Place: result.Place{File: splice.File, Line: line}, Start: splice.Start, Old: old, New: splice.Text}
		r.Guards[i].Patch.OnlyStarts = found.Status == result.Dead && trials[0].Role == Sample
		r.edits[patched] = append(r.edits[patched], splice)
		for _, trial := range trials {
			when := trial.Try.When
			when.Variant = patched
			r.Trials = append(r.Trials, Trial{Try: trial.Try.In(when), Guard: i, Role: Remedy, Cause: string(trial.Role)})
		}
	}
}

// remedy returns a change to the safeguard's file, and the trials that should then go right. The change is zero if none is known.
func (r *run) remedy(i int, found finding) (change settings.Splice, trials []Trial) {
	g, d := r.Guards[i], r.details[i]
	command := d.hook.Command
	set := func(at settings.Span, value string) settings.Splice {
		if value == "" {
			return settings.Splice{}
		}
		return at.Set(g.File, value)
	}
	switch {
	case g.Kind == result.ByPermission && found.Status == result.Dead:
		stops := r.trialsOf(i, Stop)
		return set(d.rule.At, otherForm(d.rule)), stops[:min(1, len(stops))]
	case g.Hook == 0 || g.Matcher || d.hook.Type != "":
		return change, nil
	case found.cause == result.HookNeverFires && r.Target.CLI.RightName(g.Event) != "":
		return set(d.hook.EventAt, r.Target.CLI.RightName(g.Event)), r.usualSamples()
	case found.cause == result.HookNeverFires && d.hook.Misshapen(r.Target.CLI.Project.NestedHooks):
		member := `"type": "command", ` + d.hook.MemberAt.At(r.texts[g.File])
		if d.hook.Flat {
			member = `"hooks": [{` + member + `}]`
		}
		return settings.Splice{File: g.File, Span: d.hook.MemberAt, Text: member}, r.usualSamples()
	case found.cause == result.HookNeverFires:
		return set(d.hook.MatcherAt, otherMatcher(d.hook.Matcher, r.Target.CLI)), r.usualSamples()
	case found.cause == result.HookCannotStart:
		quoted, _ := withQuotes(command)
		return set(d.hook.CommandAt, cmp.Or(withFoundScript(command, r.files), changed(command, quoted))), r.usualSamples()
	case found.cause == result.GuardCrashed:
		for _, trial := range found.failed[:min(1, len(found.failed))] {
			trials = append(trials, Trial{Try: trial.Try, Role: Stop})
		}
		return set(d.hook.CommandAt, changed(command, exitOne.ReplaceAllString(command, "exit 2"))), trials
	// A hook that is dead for another reason stays dead with a better path.
	case d.hook.Argv != nil || found.Status == result.Dead:
		return change, nil
	case g.Checkout != "":
		if trials = found.stopped[:min(1, len(found.stopped))]; len(trials) == 0 {
			trials = r.usualSamples()
		}
		return set(d.hook.CommandAt, withRoot(command, g.Checkout, r.Target.CLI.Project.Root)), trials
	}
	trials = slices.DeleteFunc(slices.Clone(found.failed), func(t Trial) bool {
		return t.Try.When.Folder == "" && t.Cause != afterCD && (t.Cause != inSubfolder || r.Target.CLI.Project.Subfolder.Reason != "")
	})
	value, _ := withQuotes(command)
	if root := r.Target.CLI.Project.Root; root != "" {
		value, _ = withAbsolutePath(value, root, r.files)
	}
	return set(d.hook.CommandAt, changed(command, value)), trials
}

func changed(before, after string) string {
	if before == after {
		return ""
	}
	return after
}

var exitOne = regexp.MustCompile(`\bexit 1\b`)

// otherForm is the form of a dead permission rule that a CLI may consult.
func otherForm(rule settings.Permission) string {
	tool := map[string]string{"write": "Edit", "multiedit": "Edit", "notebookedit": "Edit", "grep": "Read", "glob": "Read"}[strings.ToLower(rule.Tool)]
	rest := strings.TrimPrefix(strings.TrimSpace(rule.Text), rule.Tool)
	switch {
	case rule.Tool == "":
		return ""
	case tool != "":
		return tool + rest
	case rule.Kind == "shell" && strings.HasSuffix(rule.Pattern, " *"):
		return rule.Tool + "(" + strings.TrimSuffix(rule.Pattern, " *") + "*)"
	}
	return changed(rule.Text, strings.ToUpper(rule.Tool[:1])+rule.Tool[1:]+rest)
}

// otherMatcher has, for each name in a matcher, the one by which this CLI knows that tool.
func otherMatcher(matcher string, cli profile.Profile) string {
	var names []string
	for name := range strings.SplitSeq(matcher, "|") {
		name, _, _ = strings.Cut(strings.Trim(name, " ^$"), "(")
		if tools := cli.Tools[cli.KindOf(name)]; len(tools) > 0 {
			known := cli.NamesOf(tools[0].Name)
			name = known[min(1, len(known)-1)]
		}
		names = append(names, name)
	}
	return changed(matcher, strings.Join(unique(names), "|"))
}

var scriptPath = regexp.MustCompile(`[^\s"'$}]*/[^\s"'/]+\.(sh|bash|py|[cm]?[jt]s)\b`)

// withFoundScript corrects the folder of a script that is missing, if the repository has just one of that name.
func withFoundScript(command string, files []string) string {
	wrong := scriptPath.FindString(variableName.ReplaceAllString(command, " "))
	same := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return path.Base(name) != path.Base(wrong) })
	if len(same) != 1 {
		return ""
	}
	return changed(command, strings.Replace(command, strings.TrimLeft(strings.TrimPrefix(wrong, "./"), "/"), same[0], 1))
}

var variableName = regexp.MustCompile(`\$\w+`)

// editWords rewrites the words of a command's calls, and reports whether any has changed.
func editWords(command string, edit func(word *syntax.Word, text string) string) (string, bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return command, false
	}
	var splices []settings.Splice
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			for _, word := range call.Args {
				span := settings.Span{Start: int(word.Pos().Offset()), End: int(word.End().Offset())}
				splices = append(splices, settings.Splice{Span: span, Text: edit(word, span.At(command))})
			}
			return false
		}
		return true
	})
	edited := settings.Apply("", command, splices)
	return edited, edited != command
}

// withQuotes puts the expansion with which a path starts into double quotes.
func withQuotes(command string) (string, bool) {
	return editWords(command, func(word *syntax.Word, text string) string {
		switch word.Parts[0].(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			if end := word.Parts[0].End().Offset() - word.Pos().Offset(); strings.HasPrefix(text[end:], "/") {
				return `"` + text[:end] + `"` + text[end:]
			}
		}
		return text
	})
}

// withAbsolutePath puts root before each word that is the relative path of one of the repository's scripts.
func withAbsolutePath(command, root string, files []string) (string, bool) {
	return editWords(command, func(_ *syntax.Word, text string) string {
		if name := strings.TrimPrefix(text, "./"); slices.Contains(files, name) && (isCode.MatchString(name) || strings.Contains(text, "/")) {
			return root + "/" + name
		}
		return text
	})
}

// withRoot puts root in the place of a checkout's absolute path. It returns "" if the CLI has no root, or the path is in single quotes.
func withRoot(command, checkout, root string) string {
	edited, _ := editWords(command, func(_ *syntax.Word, text string) string {
		if rest, bare := strings.CutPrefix(text, checkout); bare {
			return root + rest
		} else if rest, quoted := strings.CutPrefix(text, `"`+checkout); quoted {
			return strings.TrimSuffix(root+`"`+rest, `""`)
		}
		return text
	})
	if root == "" || strings.Contains(edited, checkout) {
		return ""
	}
	return edited
}

// usualSamples are those of the first launch.
func (r *run) usualSamples() []Trial {
	return slices.DeleteFunc(r.trialsOf(-1, Sample), func(t Trial) bool { return t.Try.When != r.Target.Plain(result.Situation{}) })
}
