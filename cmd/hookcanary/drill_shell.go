package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/runner"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

type shellOptions struct {
	shell, root, network bool
	after                string
	publish              []string
}

// openShell works in this process, on this machine's engine, since a terminal cannot pass through a workflow.
func openShell(ctx context.Context, c *config.Config, p drill.Plan, options shellOptions) error {
	task := p.Task(p.Cases[0])
	shell := runner.Shell{Root: options.root, Network: options.network, Publish: map[net.Listener]int{}}
	if options.after != "" {
		last, err := p.Find("--after", options.after)
		if shell.Steps = last + 1; err != nil {
			return err
		}
	}
	for _, text := range options.publish {
		listener, port, err := publish(text, task.Variation().Ports)
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		shell.Publish[listener] = port
	}
	owner, err := c.Work.Owner()
	if err != nil {
		return err
	}
	engine, err := sandbox.Open(owner)
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	if err := engine.Ping(ctx); err != nil {
		return err
	}

	quiet := sync.OnceFunc(progress.Follow(c.Work.Run(p.ID), progress.Display(os.Stderr)))
	defer quiet()
	restore := func() {}
	defer func() { restore() }()
	shell.Attach = func(steps []result.Probe) (console runner.Console, err error) {
		quiet()
		for _, step := range steps {
			if !step.Verdict.Green() {
				fmt.Fprintf(os.Stderr, "%s at %s: %s\n", step.Verdict, step.Name, step.Detail)
			}
		}
		for listener, port := range shell.Publish {
			fmt.Fprintf(os.Stderr, "%s leads to port %d in the sandbox\n", listener.Addr(), port)
		}
		fmt.Fprintf(os.Stderr, "This is the sandbox of %s. It is removed when the shell exits.\n", task.Case.ID)
		console, restore, err = attach(ctx)
		return console, err
	}
	code, err := runner.OpenShell(ctx, install.New(engine, c.Sandbox, c.Work), task, shell)
	if err == nil && code != 0 {
		return errFailed
	}
	return err
}

// publish listens for one value of --publish. A local port of 0 is any that is free.
func publish(text string, named map[string]string) (net.Listener, int, error) {
	local, inner, both := strings.Cut(text, ":")
	if !both {
		inner = local
	}
	local = cmp.Or(named[local], local)
	port, err := strconv.ParseUint(cmp.Or(named[inner], inner), 10, 16)
	if _, badLocal := strconv.ParseUint(local, 10, 16); err != nil || badLocal != nil || port == 0 {
		return nil, 0, usage.Errorf("--publish %s: write [LOCAL:]PORT, where PORT is a number or a name from the drill's ports", text)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", local))
	if err != nil {
		return nil, 0, usage.Errorf("--publish %s: %w", text, err)
	}
	return listener, int(port), nil
}

// attach returns this process's streams. If they are a terminal, it stays in raw mode until restore is called.
func attach(ctx context.Context) (console runner.Console, restore func(), err error) {
	console, in := runner.Console{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, int(os.Stdin.Fd())
	if !term.IsTerminal(in) {
		return console, func() {}, nil
	}
	state, err := term.MakeRaw(in)
	if err != nil {
		return console, func() {}, err
	}
	ctx, stop := context.WithCancel(ctx)
	sizes, resized := make(chan sandbox.Size, 1), make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for ctx.Err() == nil {
			if width, height, err := term.GetSize(in); err == nil && width > 0 {
				sizes <- sandbox.Size{Width: uint(width), Height: uint(height)}
			}
			select {
			case <-resized:
			case <-ctx.Done():
			}
		}
	}()
	console.Sizes = sizes
	return console, func() {
		stop()
		signal.Stop(resized)
		_ = term.Restore(in, state)
	}, nil
}
