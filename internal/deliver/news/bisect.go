package news

import (
	"fmt"

	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Findings is the message that follows a run's alarm, once its bisects have ended.
func Findings(run result.Run, s Setting) notify.Message {
	m := notify.Message{Title: ":mag: *hookcanary, " + string(run.Channel) + ": what broke it*", Footer: s.footer(run.ID)}
	for _, row := range run.CLIs {
		if row.Bisect != nil && row.Change == result.Broke {
			m.Lines = append(m.Lines, fmt.Sprintf("*%s* %s: %s", notify.Text(row.Label()), notify.Code(row.Version), notify.Code(row.Bisect.String())))
		}
	}
	m.Lines = append(m.Lines, "For the vendor: "+notify.Code("hookcanary repro "+run.ID+" --out bundle"))
	return m
}
