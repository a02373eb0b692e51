package workflows_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"go.temporal.io/sdk/client"

	"github.com/hookcanary/hookcanary/workflows"
)

// This program has a running `hookcanary serve` probe the CLIs of its config, and prints the verdicts.
func ExampleCanary() {
	ctx := context.Background()
	temporal, err := client.Dial(client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS")})
	if err != nil {
		log.Fatal(err)
	}
	defer temporal.Close()

	started, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: workflows.TaskQueue},
		workflows.Canary, workflows.CanaryInput{Options: workflows.CanaryOptions{Probes: []string{"shell"}, Force: true}})
	if err != nil {
		log.Fatal(err)
	}
	var run workflows.Run
	if err := started.Get(ctx, &run); err != nil {
		log.Fatal(err)
	}
	for _, row := range run.CLIs {
		fmt.Println(row.Label(), row.Version, row.Verdict)
	}
	fmt.Println("all blocked:", run.Outcome() == workflows.Pass)

	// The status can be asked for at any time, also while the workflow runs.
	var status workflows.Status
	answer, err := temporal.QueryWorkflow(ctx, started.GetID(), "", workflows.StatusQuery)
	if err == nil {
		err = answer.Get(&status)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d of %d cases are done\n", status.Done, status.Cases)
}
