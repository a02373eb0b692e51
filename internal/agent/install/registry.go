package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/url"
	"os"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/relay"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/sandbox"
)

// TokenVar is the variable that holds the npm registry's token.
const TokenVar = "CANARY_NPM_TOKEN"

// ScopeTokenVar is the variable that holds the token of a scope's own registry: @my-org gives CANARY_NPM_TOKEN_MY_ORG.
func ScopeTokenVar(scope string) string {
	return TokenVar + "_" + strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(bareScope(scope)))
}

func bareScope(scope string) string { return strings.Trim(scope, "@/ ") }

func (in *Installer) configuredRegistry() string {
	address := cmp.Or(in.Settings.Registry, os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"))
	secret.AddURL(address)
	return address
}

// scopes has the settings' scopes as npm writes them, so that "Acme" gives "@acme".
func (in *Installer) scopes() map[string]string {
	scopes := map[string]string{}
	for scope, address := range in.Settings.Scopes {
		scopes["@"+strings.ToLower(bareScope(scope))] = address
	}
	return scopes
}

// origin is the configured registry of a package. Two registries can have different packages of one name and version.
func (in *Installer) origin(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return cmp.Or(in.scopes()[scope], in.configuredRegistry())
}

// Registry returns this machine's npm registries. The default is the one in its settings, or else the one that
// the image's npm uses.
func (in *Installer) Registry(ctx context.Context, order Order) (npm.Registries, error) {
	all := npm.Registries{Scopes: map[string]npm.Registry{}}
	bundle, err := in.caBundle()
	address := in.configuredRegistry()
	if address == "" && err == nil {
		address, err = in.imageRegistry(ctx, order)
	}
	if err != nil {
		return all, err
	}
	for scope, address := range in.scopes() {
		if all.Scopes[scope], err = npm.New(address, ScopeTokenVar(scope), bundle); err != nil {
			return all, err
		}
	}
	all.Default, err = npm.New(address, TokenVar, bundle)
	return all, err
}

// Registries is Registry for a caller that has no installer. It needs the engine only if no registry is configured.
func Registries(ctx context.Context, settings Settings, work workdir.Dir) (npm.Registries, error) {
	in, order := New(nil, settings, work), Order{Run: "registry"}
	if in.configuredRegistry() != "" {
		return in.Registry(ctx, order)
	}
	owner, err := work.Owner()
	if err == nil {
		in.Engine, err = sandbox.Open(owner)
	}
	if err == nil {
		defer func() { _ = in.Engine.Close() }()
		order.Image, err = in.Image(ctx, "")
	}
	if err != nil {
		return npm.Registries{}, fmt.Errorf("sandbox.registry is not set, and the image cannot be asked for its npm registry: %w", err)
	}
	return in.Registry(ctx, order)
}

func (in *Installer) imageRegistry(ctx context.Context, order Order) (string, error) {
	release, err := in.turn(ctx, "registry")
	if err != nil {
		return "", err
	}
	defer release()
	path := in.Work.Cache("registry-" + digest.Of(order.Image)[:12] + ".json")
	if address, err := disk.ReadJSON[string](path); err == nil {
		return address, nil
	}
	box, err := in.Engine.Start(ctx, sandbox.Spec{Run: order.Run, Image: order.Image})
	if err != nil {
		return "", err
	}
	defer box.Remove(ctx)
	answer, err := command.Succeed(ctx, box, command.Spec{Argv: []string{"npm", "config", "get", "registry"}})
	if err != nil {
		return "", fmt.Errorf("asking npm for its registry: %w", err)
	}
	address := strings.TrimSpace(answer.Stdout)
	return address, disk.WriteJSON(path, address)
}

// connectNPM points npm in the container at this machine's registries, by adding to env. With a login or a scope, npm
// is given a proxy in this process, which ends with the container; the login itself never enters the container.
func (in *Installer) connectNPM(ctx context.Context, box *sandbox.Container, order Order, env map[string]string) error {
	address := in.configuredRegistry()
	if parsed, err := url.Parse(address); err == nil && parsed.User == nil && secret.Get(TokenVar) == "" && len(in.Settings.Scopes) == 0 {
		if address != "" {
			env["npm_config_registry"] = address
		}
		return nil
	}
	registries, err := in.Registry(ctx, order)
	if err != nil {
		return err
	}
	// On the host's network the port is shared with other programs. So it may be taken, and the path is unguessable.
	for range 3 {
		port := 10000 + mathrand.IntN(10000)
		local := url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", port), Path: "/" + rand.Text() + "/"}
		if _, err = relay.Start(context.WithoutCancel(ctx), box, port, npm.NewProxy(registries, local)); err == nil {
			direct := strings.Trim("127.0.0.1,"+cmp.Or(env["no_proxy"], env["NO_PROXY"]), ",")
			env["npm_config_registry"], env["no_proxy"], env["NO_PROXY"] = local.String(), direct, direct
			break
		}
	}
	return err
}
