package config

import "strings"

// Machine holds the settings that describe a machine and not a project. They may stand in the per-user file,
// and never travel in a workflow's input: each worker has its own.
type Machine struct {
	WorkDir  string   `json:"work,omitempty"`
	Sandbox  Sandbox  `json:"sandbox,omitzero"`
	Temporal Temporal `json:"temporal,omitzero"`
}

// Sandbox says how this machine's containers are made.
type Sandbox struct {
	// Image is the base of the sandbox image. It needs Node.
	Image string `json:"image,omitempty"`
	// InstallNetwork is the Docker network for installs and builds. Launches never join it.
	InstallNetwork string `json:"installNetwork,omitempty"`
	// LoginNetwork is the Docker network for the launches of a CLI that talks to its vendor's own model.
	LoginNetwork string `json:"loginNetwork,omitempty"`
	CABundle     string `json:"caBundle,omitempty"`
	// Registry is the npm registry; by default, the one that npm itself is configured with.
	Registry string `json:"registry,omitempty"`
	// Scopes gives npm scopes, such as "@acme", a registry of their own.
	Scopes map[string]string `json:"scopes,omitempty"`
	// Concurrency is the number of launches at once; by default, the number of cores.
	Concurrency int `json:"concurrency,omitempty"`
}

// Temporal describes the local server.
type Temporal struct {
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
