// Package relay keeps one real azurerm process alive for many Terraform commands.
//
// Most of the cost of a command on a small stack is hashing the provider's binary, starting it,
// and decoding the schemas of its thousand types. Terraform attaches to the relay instead, which
// passes every call on unchanged, except that it leaves unused types out of the schema.
package relay

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
)

// Relay is a provider that Terraform can attach to.
type Relay struct {
	command func() *exec.Cmd
	schemas *Schemas
	server  *grpc.Server
	address net.Addr
	sockets string

	// second picks the configurations that get a process of their own.
	second string

	mu        sync.Mutex
	providers [2]*provider
	cpu       time.Duration
}

type provider struct {
	cmd  *exec.Cmd
	conn *grpc.ClientConn
}

// byConnection gives each connection from Terraform, which is one configuration of the provider, a choice of process.
type byConnection struct{}

func (byConnection) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context {
	return context.WithValue(ctx, byConnection{}, new(atomic.Int32))
}
func (byConnection) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }
func (byConnection) HandleRPC(context.Context, stats.RPCStats)                       {}
func (byConnection) HandleConn(context.Context, stats.ConnStats)                     {}

// Start listens on a socket. command makes the provider's command, with its whole environment,
// whenever one has to be started. A configuration that holds the text second gets a process of its own.
func Start(command func() *exec.Cmd, schemas *Schemas, second string) (*Relay, error) {
	// A test's own temporary folder can be too long for the name of a socket.
	sockets, err := os.MkdirTemp("", "relay")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", sockets+"/socket")
	if err != nil {
		return nil, errors.Join(err, os.Remove(sockets))
	}
	r := &Relay{command: command, schemas: schemas, address: listener.Addr(), sockets: sockets, second: second}
	r.server = grpc.NewServer(grpc.UnknownServiceHandler(r.handle), grpc.ForceServerCodec(verbatim{}), grpc.StatsHandler(byConnection{}))
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

// Env is the variable that makes Terraform attach to the relay.
func (r *Relay) Env() string {
	return fmt.Sprintf(`TF_REATTACH_PROVIDERS={"registry.terraform.io/hashicorp/azurerm":`+
		`{"Protocol":"grpc","ProtocolVersion":5,"Pid":%d,"Test":true,"Addr":{"Network":"unix","String":%q}}}`, os.Getpid(), r.address)
}

// Reset kills the provider. The next call starts another, with a new correlation ID and no caches.
func (r *Relay) Reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, p := range r.providers {
		if p != nil {
			_, _, _ = p.cmd.Process.Kill(), p.cmd.Wait(), p.conn.Close()
			r.cpu += p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
			r.providers[i] = nil
		}
	}
}

// Close ends the relay and its provider, and returns the processor time of all its providers.
func (r *Relay) Close() time.Duration {
	r.server.Stop()
	r.Reset()
	_ = os.RemoveAll(r.sockets)
	return r.cpu
}

func (r *Relay) connect(which int32) (*grpc.ClientConn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.providers[which]; p != nil {
		return p.conn, nil
	}
	cmd := r.command()
	cmd.Env = append(cmd.Env, "TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		"PLUGIN_PROTOCOL_VERSIONS=5", "PLUGIN_UNIX_SOCKET_DIR="+r.sockets, "TF_LOG_SDK=off", "TF_LOG_PROVIDER_AZURERM=off")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n') // a short line is reported next
	handshake := strings.Split(line, "|")
	if len(handshake) < 4 {
		return nil, errors.Join(errors.New("the provider did not start"), cmd.Process.Kill(), cmd.Wait())
	}
	conn, err := grpc.NewClient("unix:"+handshake[3], grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(verbatim{}), grpc.MaxCallRecvMsgSize(256<<20)))
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	r.providers[which] = &provider{cmd, conn}
	go drainOutput(conn)
	return conn, nil
}

// drainOutput reads what the provider prints, which would otherwise fill a pipe and block it.
func drainOutput(conn *grpc.ClientConn) {
	stream, err := conn.NewStream(context.Background(), &grpc.StreamDesc{ServerStreams: true}, "/plugin.GRPCStdio/StreamStdio")
	if err == nil {
		err = stream.SendMsg(new([]byte))
	}
	for err == nil {
		err = stream.RecvMsg(new([]byte))
	}
}

func (r *Relay) handle(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	if !strings.HasPrefix(method, "/tfplugin5.") {
		return status.Error(codes.Unimplemented, "the relay passes on only the provider's own calls")
	}
	var request []byte
	if err := stream.RecvMsg(&request); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	which := stream.Context().Value(byConnection{}).(*atomic.Int32)
	if path.Base(method) == "Configure" && bytes.Contains(request, []byte(r.second)) {
		which.Store(1)
	}
	reply, err := r.schemas.answer(path.Base(method), func() (reply []byte, err error) {
		conn, err := r.connect(which.Load())
		if err != nil {
			return nil, err
		}
		err = conn.Invoke(stream.Context(), method, &request, &reply)
		return reply, err
	})
	if err != nil {
		return err
	}
	return stream.SendMsg(&reply)
}

// verbatim is a codec for messages that are already encoded.
type verbatim struct{}

func (verbatim) Name() string { return "proto" }

func (verbatim) Marshal(v any) ([]byte, error) { return *v.(*[]byte), nil }

func (verbatim) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = append([]byte(nil), data...)
	return nil
}
