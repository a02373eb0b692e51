package doctor

import (
	"fmt"
	"time"

	"github.com/hookcanary/hookcanary/internal/drill"
)

func (e *exam) drill() {
	p, err := drill.Make(e.config, drill.Options{Job: e.job}, time.Now())
	e.check("drill", fmt.Sprintf("%s has %d steps, and no mistakes", p.Drill.File, len(p.Stages)), err)
	e.reporting()
}
