// Package provider questions a real Terraform provider that was never
// configured: about its schema, its ID parser and its validators. The table's
// generator and its test use it; the product does not.
package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// ErrCrashed means that the call went on to use a client, which an unconfigured provider lacks.
var ErrCrashed = errors.New("the provider crashed")

// Provider is a provider process, which is started again after a crash. It takes one call at a time.
type Provider struct {
	// Version is the one in the mirror's path.
	Version string
	Binary  string
	client  *plugin.Client
	conn    *grpc.ClientConn
}

// Open finds azurerm in a filesystem mirror.
func Open(mirror string) (*Provider, error) {
	found, _ := filepath.Glob(filepath.Join(mirror, "*", "hashicorp", "azurerm", "*", "*", "terraform-provider-azurerm*"))
	if len(found) != 1 {
		return nil, fmt.Errorf("%s holds %d azurerm providers, not one: run .ci/install-tools", mirror, len(found))
	}
	return &Provider{Binary: found[0], Version: filepath.Base(filepath.Dir(filepath.Dir(found[0])))}, nil
}

// Close ends the process.
func (p *Provider) Close() {
	if p.client != nil {
		p.client.Kill()
		p.client = nil
	}
}

type connector struct{ plugin.NetRPCUnsupportedPlugin }

func (connector) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return errors.ErrUnsupported }

func (connector) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

func (p *Provider) start() error {
	// No credential is passed on, and any request would go to a port on which nothing listens.
	const dead = "http://127.0.0.1:1"
	cmd := exec.Command(p.Binary)
	cmd.Env = []string{
		"HTTP_PROXY=" + dead, "HTTPS_PROXY=" + dead, "TMPDIR=" + os.TempDir(), "GOGC=400", "GOTRACEBACK=none",
		"ARM_USE_MSI=false", "ARM_USE_CLI=false", "ARM_PROVIDER_ENHANCED_VALIDATION=false", "TF_LOG_SDK=off",
	}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  5,
			MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
			MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		},
		Plugins:          plugin.PluginSet{"provider": connector{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd:              cmd,
		SkipHostEnv:      true,
		Stderr:           io.Discard,
		Logger:           hclog.NewNullLogger(),
	})
	protocol, err := p.client.Client()
	if err != nil {
		return fmt.Errorf("starting %s: %w", p.Binary, err)
	}
	conn, err := protocol.Dispense("provider")
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", p.Binary, err)
	}
	p.conn = conn.(*grpc.ClientConn)
	return nil
}

func (p *Provider) call(ctx context.Context, method string, request message) (message, error) {
	if p.client == nil {
		if err := p.start(); err != nil {
			return nil, err
		}
	}
	var response message
	err := p.conn.Invoke(ctx, "/tfplugin5.Provider/"+method, request, &response, grpc.ForceCodec(codec{}))
	if status.Code(err) == codes.Unavailable {
		p.Close()
		return nil, ErrCrashed
	}
	return response, err
}

// Import returns the provider's objection to an import ID, or "" if it has
// none. An importer that crashes has parsed the ID first, unless it crashes on
// every ID.
func (p *Provider) Import(ctx context.Context, resourceType, id string) (string, error) {
	response, err := p.call(ctx, "ImportResourceState", message{}.with(1, []byte(resourceType)).with(2, []byte(id)))
	var texts []string
	for _, d := range errorsIn(response, 2) {
		texts = append(texts, d.text)
	}
	return strings.Join(texts, "\n"), err
}

// Objections returns what the validators say of string arguments, by argument.
func (p *Provider) Objections(ctx context.Context, r *Resource, arguments map[string]string) (map[string]string, error) {
	config, err := r.encode(r.only(arguments))
	if err != nil {
		return nil, err
	}
	response, err := p.call(ctx, "ValidateResourceTypeConfig", message{}.with(1, []byte(r.Type)).with(2, config))
	found := map[string]string{}
	for _, d := range errorsIn(response, 1) {
		_, given := arguments[d.path]
		// These are about which arguments go together, not about the value.
		if given && !strings.Contains(d.text, "must be specified") && !strings.Contains(d.text, "can be specified") && !strings.Contains(d.text, "conflicts with") {
			found[d.path] += d.text
		}
	}
	return found, err
}

// ForceNew returns the dotted paths, without indexes, of the arguments that force a replace.
// It plans a create that sets every argument, for which the provider marks each such one.
func (p *Provider) ForceNew(ctx context.Context, r *Resource) ([]string, error) {
	prior, err := r.encode(r.null())
	if err != nil {
		return nil, err
	}
	config, err := r.encode(r.full())
	if err != nil {
		return nil, err
	}
	response, err := p.call(ctx, "PlanResourceChange", message{}.with(1, []byte(r.Type)).with(2, prior).with(3, config).with(4, config))
	if err != nil {
		return nil, err
	}
	if refusals := errorsIn(response, 4); len(refusals) > 0 {
		return nil, errors.New(refusals[0].text)
	}
	var paths []string
	for _, path := range response.all(2) {
		paths = append(paths, pathOf(path))
	}
	return paths, nil
}
