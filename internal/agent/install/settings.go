package install

// Settings say how this machine's containers are made.
type Settings struct {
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
