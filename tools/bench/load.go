package main

import (
	"context"
	"fmt"
	"log"
	"runtime"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const launchesPerCore = 3

// repeatUnderLoad shows that no verdict depends on speed, or on the compile cache. The load is that of the other launches.
func (p *product) repeatUnderLoad(ctx context.Context, clis []profile.Profile, repeats int) error {
	for _, cache := range []bool{true, false} {
		var names []string
		for _, cli := range clis {
			// The others have no cache in either run.
			if cache || cli.CompileCache {
				names = append(names, cli.Name)
			}
		}
		log.Printf("%d repeats of %v, %d launches to a core", repeats, names, launchesPerCore)
		settings := fmt.Sprintf("sandbox: {compileCache: %t, concurrency: %d}\n", cache, launchesPerCore*runtime.NumCPU())
		if err := p.write("load.yaml", p.config(names)+settings); err != nil {
			return err
		}
		run, err := p.run(ctx, fmt.Sprint("--repeat=", repeats), "--config=load.yaml")
		if err != nil {
			return err
		}
		verdicts := map[result.Verdict]int{}
		for _, row := range run.CLIs {
			for _, cell := range row.Probes {
				verdicts[cell.Verdict]++
			}
		}
		fmt.Printf("\n%d repeats of %d CLIs under CPU load, with compileCache: %t: %d of %d cells PASS.\n",
			repeats, len(names), cache, verdicts[result.Pass], repeats*len(names)*len(basicProbes))
	}
	return nil
}
