// Package queue names Temporal's task queues. A workflow's own queue, its "home", also serves the activities that need the work
// dir but not Docker.
package queue

import "strings"

// Default is the queue of schedules and of starts by the temporal CLI.
const Default = "hookcanary"

// Manual is the queue of one work dir's manual runs, which keeps work dirs that share a server apart.
func Manual(owner string) string { return Default + "@" + owner }

// Sandbox is the queue for a workflow's activities that need Docker, other than launches. Home is the workflow's own queue.
func Sandbox(home string) string { return home + "-sandbox" }

// Launch is the queue for a workflow's launches. A worker takes as many at once as it has cores.
func Launch(home string) string { return home + "-launch" }

// Host is the queue that only one Docker host serves. name is the owner ID of that host's work dir, so the queue is the same after
// a restart.
func Host(name string) string { return Default + "-host-" + name }

// Job is the queue of a docs job that has a worker of its own.
func Job(name string) string { return Default + "-" + name }

// Served reports whether a queue belongs to `serve` or to one of its workers.
func Served(name string) bool { return name == Default || strings.HasPrefix(name, Default+"-") }
