package config

import (
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/install"
)

// Machine holds the settings that describe a machine and not a project. They belong in the per-user file,
// and never travel in a workflow's input: each worker has its own.
type Machine struct {
	// The folder of results, reports and caches.
	WorkDir  string   `json:"work,omitempty"`
	Sandbox  Sandbox  `json:"sandbox,omitzero"`
	Temporal Temporal `json:"temporal,omitzero"`
}

// Sandbox says how this machine's containers are made.
type Sandbox = install.Settings

// Temporal describes the local server.
type Temporal struct {
	// Binary is the temporal program; by default, the one on PATH, or else a download.
	Binary string `json:"binary,omitempty"`
	// Port and UIPort are where `serve` listens, on loopback.
	Port   int `json:"port,omitempty"`
	UIPort int `json:"uiPort,omitempty"`
	// UI is the address of the web UI, for links in messages.
	UI string `json:"ui,omitempty"`
}

func (m *Machine) resolve(dir string) {
	m.WorkDir = Resolve(dir, m.WorkDir)
	m.Sandbox.CABundle = Resolve(dir, m.Sandbox.CABundle)
	if strings.Contains(m.Temporal.Binary, "/") {
		m.Temporal.Binary = Resolve(dir, m.Temporal.Binary)
	}
}
