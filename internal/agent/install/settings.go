package install

// Settings describes how this machine's containers are made.
type Settings struct {
	// Image is the base of the sandbox image. It needs Node.
	Image string `json:"image,omitempty"`
	// InstallNetwork is the Docker network for installs and builds. Launches never join it.
	InstallNetwork string `json:"installNetwork,omitempty"`
	// LoginNetwork is the Docker network for the launches of a CLI that talks to its vendor's own model.
	LoginNetwork string `json:"loginNetwork,omitempty"`
	// CABundle is a PEM file of more certificates for installs and builds to trust.
	CABundle string `json:"caBundle,omitempty"`
	// Registry is the npm registry; by default, the one that npm itself is configured with.
	Registry string `json:"registry,omitempty"`
	// Scopes gives npm scopes, such as "@acme", a registry of their own.
	Scopes map[string]string `json:"scopes,omitempty"`
	// PyPI is the address of a Python package index, as for pip's index-url; by default, the one that pip or uv is
	// configured with.
	PyPI string `json:"pypi,omitempty"`
	// GoProxy is the Go module proxy from which a hook that needs Go gets it; by default, GOPROXY's or that of this machine's Go.
	GoProxy string `json:"goProxy,omitempty"`
	// PythonMirror is where uv downloads a Python that a hook needs, as for UV_PYTHON_INSTALL_MIRROR.
	PythonMirror string `json:"pythonMirror,omitempty"`
	// Concurrency is the number of launches at once; by default, one for each core and each GiB of memory of the engine, whichever is fewer.
	Concurrency int `json:"concurrency,omitempty"`
	// CacheGB limits the disk space of all caches together: installs, builds, fetched packages and copies of repositories; by
	// default, 10 more than ReleasesGB, which comes to 15.
	CacheGB float64 `json:"cacheGB,omitempty"`
	// ReleasesGB limits the part of CacheGB that the installs of `releases`, `bisect`, the watch and ranges take; by default, 5.
	ReleasesGB float64 `json:"releasesGB,omitempty"`
	// CompileCache is false to start every CLI cold, without the code that an earlier launch with no guard compiled.
	CompileCache *bool `json:"compileCache,omitempty"`
}

// CacheBudget is CacheGB in bytes.
func (s Settings) CacheBudget() int64 { return bytesOf(s.CacheGB, bytesOf(s.ReleasesGB, 5e9)+10e9) }

// InstallBudget is ReleasesGB in bytes.
func (s Settings) InstallBudget() int64 { return min(bytesOf(s.ReleasesGB, 5e9), s.CacheBudget()) }

func bytesOf(gigabytes float64, unset int64) int64 {
	if gigabytes <= 0 {
		return unset
	}
	return max(1, int64(min(gigabytes, 1e6)*1e9))
}
