package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/cli/cli/config"
	dockercontext "github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/docker/client"
)

// endpoint is the way to an engine.
type endpoint struct {
	// name is for messages: the address, and the context that gave it.
	name    string
	options []client.Opt
}

// configDir is the docker CLI's folder. The library reads its variable only once, perhaps before the env file is loaded.
func configDir() string { return cmp.Or(os.Getenv(config.EnvOverrideConfigDir), config.Dir()) }

// currentEndpoint chooses the engine in the docker CLI's order: DOCKER_HOST, DOCKER_CONTEXT, `docker context use`,
// and the default socket.
func currentEndpoint() (endpoint, error) {
	if host := os.Getenv(client.EnvOverrideHost); host != "" {
		return hostEndpoint(host)
	}
	name := os.Getenv("DOCKER_CONTEXT")
	if name == "" {
		file, err := config.Load(configDir())
		if err != nil {
			return endpoint{}, err
		}
		name = file.CurrentContext
	}
	if name == "" || name == "default" {
		return hostEndpoint(client.DefaultDockerHost)
	}
	found, err := contextEndpoint(name)
	if err != nil {
		return endpoint{}, fmt.Errorf("the Docker context %q cannot be used (see `docker context ls`): %w", name, err)
	}
	return found, nil
}

func hostEndpoint(host string) (endpoint, error) {
	if strings.HasPrefix(host, "ssh://") {
		remote := dockercontext.Endpoint{EndpointMeta: dockercontext.EndpointMeta{Host: host}}
		options, err := remote.ClientOpts()
		return endpoint{name: host, options: options}, err
	}
	options := []client.Opt{client.FromEnv, client.WithAPIVersionNegotiation()}
	// The docker CLI looks for certificates in its own folder by default, and the client library does not.
	if dir := configDir(); strings.HasPrefix(host, "tcp://") && os.Getenv(client.EnvTLSVerify) != "" && os.Getenv(client.EnvOverrideCertPath) == "" {
		options = append(options, client.WithTLSClientConfig(filepath.Join(dir, "ca.pem"), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")))
	}
	return endpoint{name: host, options: options}, nil
}

func contextEndpoint(name string) (endpoint, error) {
	contexts := store.New(filepath.Join(configDir(), "contexts"), store.NewConfig(nil,
		store.EndpointTypeGetter(dockercontext.DockerEndpoint, func() any { return &dockercontext.EndpointMeta{} })))
	stored, err := contexts.GetMetadata(name)
	if err != nil {
		return endpoint{}, err
	}
	address, err := dockercontext.EndpointFromContext(stored)
	if err != nil {
		return endpoint{}, err
	}
	complete, err := dockercontext.WithTLSData(contexts, name, address)
	if err != nil {
		return endpoint{}, err
	}
	options, err := complete.ClientOpts()
	return endpoint{name: fmt.Sprintf("%s (the Docker context %s)", address.Host, name), options: options}, err
}
