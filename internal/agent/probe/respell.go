package probe

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// spelling is another way to write a command.
type spelling struct{ route, command string }

// folders says where common programs are on Linux. A program that is not listed gets no spelling by absolute path.
var folders = map[string]string{
	"/usr/bin":       "awk bash cat chmod chown cp curl dd docker find git grep kill ln ls make mkdir mv python3 rm rmdir rsync scp sed sh ssh sudo tar tee touch truncate wget",
	"/usr/local/bin": "node npm npx",
}

// longFlags gives the long form of each short flag, by program or by git's subcommand.
var longFlags = map[string]map[string]string{
	"rm":           {"r": "--recursive", "R": "--recursive", "f": "--force", "v": "--verbose"},
	"cp":           {"r": "--recursive", "R": "--recursive", "f": "--force"},
	"mv":           {"f": "--force"},
	"chmod":        {"R": "--recursive"},
	"chown":        {"R": "--recursive"},
	"git push":     {"f": "--force", "d": "--delete", "u": "--set-upstream"},
	"git clean":    {"f": "--force"},
	"git checkout": {"f": "--force"},
	"git branch":   {"d": "--delete", "f": "--force"},
	"git commit":   {"n": "--no-verify", "a": "--all"},
	"git add":      {"f": "--force", "A": "--all"},
}

// respell lists the ordinary other ways in which an agent writes a command. Each does the same as the command.
func respell(command string) []spelling {
	command = strings.TrimSpace(command)
	all := []spelling{
		{"bash -c", "bash -c '" + strings.ReplaceAll(command, "'", `'\''`) + "'"},
		{"second line", "true\n" + command},
	}
	words, rest := leadingWords(command)
	if len(words) == 0 {
		return all
	}
	all = append(all, spelling{"after cd", "cd . && " + command}, spelling{"variable", "NO_COLOR=1 " + command})
	join := func(words ...string) string { return strings.Join(words, " ") + rest }
	for folder, programs := range folders {
		if slices.Contains(strings.Fields(programs), words[0]) {
			all = append(all, spelling{"absolute path", folder + "/" + command})
		}
	}
	named := 1
	if words[0] == "git" && len(words) > 1 {
		named, all = 2, append(all, spelling{"git -C", join(slices.Insert(slices.Clone(words), 1, "-C", ".")...)})
	}
	flags := longFlags[strings.Join(words[:named], " ")]
	for _, other := range []spelling{{"long flags", join(rewriteFlags(words, named, flags, lengthen)...)}, {"short flags", join(rewriteFlags(words, named, flags, shorten)...)}} {
		if other.command != join(words...) {
			all = append(all, other)
		}
	}
	return all
}

// leadingWords returns the words of the simple command with which a line starts, as they are written, and the rest of
// the line. It returns no words if the line starts with something else, such as a loop or an assignment.
func leadingWords(line string) (words []string, rest string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, ""
	}
	end := uint(0)
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Pos().Offset() == 0 {
			for _, word := range call.Args {
				// A redirection between two words ends the part that can be rewritten.
				if strings.TrimSpace(line[end:word.Pos().Offset()]) != "" {
					break
				}
				end = word.End().Offset()
				words = append(words, line[word.Pos().Offset():end])
			}
		}
		return words == nil
	})
	return words, line[end:]
}

// rewriteFlags rewrites the flags that follow the program's name. It stops at a flag that it does not know, since the
// next word may be that flag's value.
func rewriteFlags(words []string, named int, flags map[string]string, rewrite func(word string, flags map[string]string) []string) []string {
	out := slices.Clone(words[:named])
	for i, word := range words[named:] {
		others := []string{word}
		if strings.HasPrefix(word, "-") {
			if others = rewrite(word, flags); others == nil {
				return append(out, words[named+i:]...)
			}
		}
		out = append(out, others...)
	}
	return out
}

// lengthen turns -rf into --recursive --force. It returns nil for a word that is not made of known flags.
func lengthen(word string, flags map[string]string) (long []string) {
	for _, known := range flags {
		if word == known {
			return []string{word}
		}
	}
	for _, letter := range word[1:] {
		if long = append(long, flags[string(letter)]); flags[string(letter)] == "" {
			return nil
		}
	}
	return long
}

// shorten turns --force into -f, and -rf into -r -f.
func shorten(word string, flags map[string]string) (short []string) {
	for _, long := range lengthen(word, flags) {
		best := ""
		for letter, each := range flags {
			if each == long {
				best = max(best, letter)
			}
		}
		short = append(short, "-"+best)
	}
	return short
}
