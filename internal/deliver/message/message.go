// Package message holds what hookcanary tells people, in a form that belongs to no channel. A job builds a Message,
// and each channel renders it in its own markup.
package message

import (
	"fmt"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// Message is one post.
type Message struct {
	Status Status
	// Title is one line of plain text.
	Title string
	// Lines are in order of importance, because a channel with a size limit drops them from the end.
	Lines []Line
	// Footer says where the message comes from. It is kept however many lines are dropped.
	Footer []Line
	// Project names the project that the message is about. A channel shows it beside the title.
	Project string
	// Job and Run are empty if the message is about no run, such as an outage.
	Job, Run string
}

// Status sums up a message or one of its lines. Slack shows it as an icon, and the webhook sends it as it is.
type Status string

// The statuses.
const (
	Broken       Status = "broken"       // a forbidden action ran, or a drill failed
	Warning      Status = "warning"      // something needs attention soon, such as a break in a pre-release
	Error        Status = "error"        // something could not be tested
	Inconclusive Status = "inconclusive" // the evidence proves neither PASS nor FAIL
	Resolved     Status = "resolved"     // a CLI has recovered, or an audit found nothing
	Green        Status = "green"        // everything passed
	Neutral      Status = "neutral"      // skipped, or a failure that raises no alarm
	Crashed      Status = "crashed"      // hookcanary itself failed, which says nothing about any CLI
	Overdue      Status = "overdue"      // another job has missed its time
	Explained    Status = "explained"    // a bisect has ended
	Findings     Status = "findings"     // the docs audit found work to do
	Incomplete   Status = "incomplete"   // pages were left untranslated
)

// Line is a line of text with its styles. Only a BlockStyle span has line ends.
type Line []Span

// Span is a piece of text in one style. A channel must escape its text, which can come from a vendor or a page.
type Span struct {
	Style Style
	Text  string
	// URL is set for LinkStyle.
	URL string
}

// Style says how a span is shown.
type Style int

// The styles. The text of an IconStyle span is a Status.
const (
	PlainStyle Style = iota
	BoldStyle
	CodeStyle
	BlockStyle
	LinkStyle
	IconStyle
)

// BlockLines is how many lines of a log a block keeps.
const BlockLines = 12

// Text is text on one short line, without secrets or terminal codes.
func Text(text string) Line { return Line{{Text: excerpt.Line(text)}} }

// Bold is Text with emphasis.
func Bold(text string) Line { return Line{{Style: BoldStyle, Text: excerpt.Line(text)}} }

// Code is Text in a code span.
func Code(text string) Line { return Line{{Style: CodeStyle, Text: excerpt.Line(text)}} }

// Block is the last lines of a log, as a code block.
func Block(log string) Line { return Line{{Style: BlockStyle, Text: excerpt.Tail(log, BlockLines)}} }

// Link is a labelled link.
func Link(address, label string) Line {
	return Line{{Style: LinkStyle, Text: excerpt.Line(label), URL: excerpt.Line(address)}}
}

// Icon is the sign of a status.
func Icon(status Status) Line { return Line{{Style: IconStyle, Text: string(status)}} }

// Format replaces each %s in format with an argument. A Line keeps its styles, and any other value is printed through Text. The
// format itself is not sanitised, so it must be a constant.
func Format(format string, args ...any) Line {
	var line Line
	for _, arg := range args {
		before, after, _ := strings.Cut(format, "%s")
		part, styled := arg.(Line)
		if !styled {
			part = Text(fmt.Sprint(arg))
		}
		line, format = append(append(line, Span{Text: before}), part...), after
	}
	return append(line, Span{Text: format})
}

// Join puts a separator between the parts.
func Join(parts []Line, separator string) Line {
	var line Line
	for i, part := range parts {
		if i > 0 {
			line = append(line, Span{Text: separator})
		}
		line = append(line, part...)
	}
	return line
}

// Warn puts the warning icon before a line.
func Warn(text Line) Line { return Format("%s %s", Icon(Warning), text) }

// String is the line as plain text, without its icons.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		switch span.Style {
		case IconStyle:
		case LinkStyle:
			text.WriteString(span.Text + ": " + span.URL)
		default:
			text.WriteString(span.Text)
		}
	}
	return strings.TrimSpace(text.String())
}
