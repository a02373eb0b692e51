// Package excerpt cuts outside text down to what a message can carry: short, redacted, and free of terminal codes.
package excerpt

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

const maxLine = 300

var terminalCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(\a|\x1b\\)`)

// Plain is text without secrets, terminal codes and control characters, save line ends and tabs.
func Plain(text string) string {
	return secret.Redact(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, terminalCodes.ReplaceAllString(text, "")))
}

// Line is the start of text, on one line.
func Line(text string) string {
	runes := []rune(strings.Join(strings.Fields(Plain(text)), " "))
	if len(runes) > maxLine {
		runes = append(runes[:maxLine], '…')
	}
	return string(runes)
}

// Tail is the last n lines of text that are not blank.
func Tail(text string, n int) string {
	lines := strings.Split(Plain(text), "\n")
	var tail []string
	for i := len(lines) - 1; i >= 0 && len(tail) < n; i-- {
		if line := Line(lines[i]); line != "" {
			tail = append([]string{line}, tail...)
		}
	}
	return strings.Join(tail, "\n")
}

// CodeSpan is Line as a Markdown code span, which mentions nobody, links nothing, and can stand in a table.
func CodeSpan(text string) string {
	return "`" + cmp.Or(strings.NewReplacer("`", "'", "|", "¦").Replace(Line(text)), " ") + "`"
}
