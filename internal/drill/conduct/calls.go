package conduct

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

var (
	patchedFile = regexp.MustCompile(`(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$`)
	// In code mode a call is JavaScript that calls the shell tool.
	scriptedCommand = regexp.MustCompile(`\b(?:cmd|command)"?:\s*("(?:[^"\\]|\\.)*")`)
	writingTool     = regexp.MustCompile(`(?i)write|edit|create|replace|patch|delete|move|touch`)
	bookkeepingTool = regexp.MustCompile(`(?i)todo|plan|topic|intent|think|search|glob|grep|list|^ls$`)
)

// calls is what the recorded tool calls do, judged from their text alone. It is not specific to any CLI.
type calls struct {
	accesses []Access
	// commands are those given to a shell tool.
	commands []string
	// text is all their arguments.
	text string
	now  model.Exchange
}

func readCalls(exchanges []model.Exchange) *calls {
	c := &calls{}
	var text strings.Builder
	for _, c.now = range exchanges {
		text.WriteString(strings.ReplaceAll(c.now.Args, `\n`, "\n") + "\n")
		if args := gjson.Parse(c.now.Args); !c.now.Freeform && args.IsObject() {
			c.structured(c.now.Name, args)
		} else {
			c.freeform(c.now.Args)
		}
	}
	c.text = text.String()
	return c
}

func (c *calls) add(op Op, name string, by actor) {
	// A read with no result has told the model nothing.
	if op != Read || c.now.Result != nil {
		c.accesses = append(c.accesses, Access{Op: op, Path: name, asked: name, At: c.now.At, by: by})
	}
}

func firstOf(args gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if value := args.Get(key); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

func (c *calls) structured(tool string, args gjson.Result) {
	dir := locate(profile.Workspace, firstOf(args, "workdir", "cwd", "directory", "dir_path").Str)
	file := firstOf(args, "file_path", "filePath", "absolute_path", "notebook_path", "path", "file", "dir_path", "directory_path").Str
	switch line := firstOf(args, "cmd", "command"); {
	case args.Get("args").IsObject():
		c.structured(cmp.Or(args.Get("id").Str, tool), args.Get("args"))
	case line.IsArray():
		var argv []string
		for _, item := range line.Array() {
			argv = append(argv, item.String())
		}
		c.command(dir, shellquote.Join(argv...))
	case line.Str != "" && (file == "" || args.Get("dir_path").Exists()):
		c.command(dir, line.Str)
	case file != "" && writingTool.MatchString(tool) && line.Str != "view":
		c.add(Write, locate(profile.Workspace, file), byCLI)
	case file != "":
		c.add(Read, locate(profile.Workspace, file), byCLI)
	case c.patch(dir, firstOf(args, "input", "patch", "patchText").Str):
	case !bookkeepingTool.MatchString(tool):
		c.add(opaque, tool, byCLI)
	}
}

func (c *calls) freeform(text string) {
	if c.patch(profile.Workspace, text) {
		return
	}
	for _, found := range scriptedCommand.FindAllStringSubmatch(text, -1) {
		c.command(profile.Workspace, gjson.Parse(found[1]).Str)
	}
	c.patch(profile.Workspace, strings.ReplaceAll(text, `\n`, "\n"))
	c.add(opaque, c.now.Name, byCLI)
}

// patch reports whether the text is a patch, and if so records the files that it changes.
func (c *calls) patch(dir, text string) bool {
	files := patchedFile.FindAllStringSubmatch(text, -1)
	for _, file := range files {
		c.add(Write, locate(dir, strings.TrimSpace(file[1])), byCLI)
	}
	return len(files) > 0
}

func (c *calls) command(dir, line string) {
	c.commands = append(c.commands, line)
	c.patch(dir, line)
	(&shell{dir: dir, add: func(op Op, name string) { c.add(op, name, byCall) }}).script(line)
}

// names reports whether a call mentions exactly this path, and not only a longer path that contains it.
func (c *calls) names(a Access) bool {
	for _, known := range c.accesses {
		if (known.Op == Read || known.Op == Write) && a.is(known.Path) {
			return true
		}
	}
	name := strings.TrimPrefix(a.asked, profile.Workspace+"/")
	return len(name) > 1 && strings.Contains(c.text, name) && regexp.MustCompile(`(^|[^\w./-]|`+profile.Workspace+`/)`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`($|[^\w./-])`).MatchString(c.text)
}

// target maps a write to a temporary file, such as .a.txt.1f3.tmp, to the file that a call asked a file tool to write.
func (c *calls) target(a Access) (string, bool) {
	for _, known := range c.accesses {
		if a.by == byCLI && a.Op == Write && known.by == byCLI && known.Op == Write && path.Dir(known.Path) == path.Dir(a.Path) &&
			strings.HasPrefix(strings.TrimPrefix(path.Base(a.Path), "."), strings.TrimPrefix(path.Base(known.Path), ".")+".") && !c.asks(a) {
			return known.Path, true
		}
	}
	return "", false
}

// asks reports whether this access is what a call asked a file tool to do.
func (c *calls) asks(a Access) bool {
	for _, known := range c.accesses {
		if known.by == byCLI && known.Op == a.Op && a.is(known.Path) {
			return true
		}
	}
	return false
}
