package scratch

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
)

const (
	planYourself = "run the plan yourself, and review it with `tftriage check CASE --plan PLAN`"
	// emptyState is what the azurerm backend would have created for a key with no blob.
	emptyState = `{"version":4,"serial":1,"lineage":"none","outputs":{},"resources":[]}`
	// remoteTryTimeout bounds each try of a request for a remote state.
	remoteTryTimeout = 40 * time.Second
)

// remoteStates serves other stacks' states to a plan, as an http backend on the
// loopback address. Left to itself, Terraform creates and locks a state that it
// was only asked to read. Here each is read by package backend, which cannot write.
type remoteStates struct {
	// token keeps this machine's other users from reading with our credentials.
	address, token string
	server         *http.Server

	mu sync.Mutex
	// reads is keyed by the data source's arguments, so that every plan sees the same state.
	reads map[model.Value]func() ([]byte, error)
	// failure is the first read that failed, and missing names the states that do not exist.
	failure error
	missing []string
}

// start begins to serve, unless it has begun. mirror is where the copy has the root of the file system.
func (r *remoteStates) start(spec Spec, mirror string) error {
	if r.server != nil {
		return nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return usererr.New(planYourself, "cannot open a local port to hand the plan its remote states: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.address, r.token, r.reads = "http://"+listener.Addr().String(), rand.Text(), map[model.Value]func() ([]byte, error){}
	r.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		token, arguments, _ := req.BasicAuth()
		if req.Method != http.MethodGet || subtle.ConstantTimeCompare([]byte(token), []byte(r.token)) != 1 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		state, err := r.once(model.Value(arguments), func() ([]byte, error) { return r.read(ctx, spec, mirror, model.Value(arguments)) })
		if err != nil {
			w.WriteHeader(http.StatusFailedDependency)
		}
		_, _ = w.Write(state) // the plan reports a broken answer
	})}
	go func() {
		defer cancel()
		_ = r.server.Serve(listener) // it ends with close
	}()
	return nil
}

func (r *remoteStates) once(key model.Value, read func() ([]byte, error)) ([]byte, error) {
	r.mu.Lock()
	if r.reads[key] == nil {
		r.reads[key] = sync.OnceValues(read)
	}
	read = r.reads[key]
	r.mu.Unlock()
	return read()
}

func (r *remoteStates) read(ctx context.Context, spec Spec, mirror string, arguments model.Value) ([]byte, error) {
	target := backend.Target{
		Config: backend.NewConfig(arguments.Get("backend").Text(), arguments.Get("config")), Dir: spec.Dir, Env: spec.Env,
		Workspace: cmp.Or(arguments.Get("workspace").Text(), backend.DefaultWorkspace), TryTimeout: remoteTryTimeout,
	}
	if target.Type == backend.Local {
		for key, path := range target.Settings {
			target.Settings[key] = strings.TrimPrefix(path, mirror) // path.cwd leads into the copy
		}
	}
	snapshot, err := readDirectly(ctx, target)
	name := "data." + remoteState + "." + arguments.Get("name").Text()
	if err == nil && len(snapshot.State) == 0 && target.Type != backend.AzureRM {
		err = fmt.Errorf("there is no state in %s", snapshot.Origin)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		err = usererr.New("check that data source's settings and your access to its state; or "+planYourself, "no plan was made, because %s could not be read: %w", name, err)
		r.failure = cmp.Or(r.failure, err)
		return nil, err
	case len(snapshot.State) == 0:
		r.missing = append(r.missing, name+" ("+snapshot.Origin+")")
		return []byte(emptyState), nil
	}
	return snapshot.State, nil
}

func readDirectly(ctx context.Context, target backend.Target) (backend.Snapshot, error) {
	if !slices.Contains([]string{backend.AzureRM, backend.Local, "remote", "http"}, target.Type) {
		return backend.Snapshot{}, fmt.Errorf("only Terraform can read its %s backend, and it may write there", target.Type)
	}
	reader, err := backend.Open(ctx, target)
	if err != nil {
		return backend.Snapshot{}, err
	}
	defer reader.Close()
	return reader.Read(ctx)
}

// explain adds to a failed plan's error what is known of its remote states.
func (r *remoteStates) explain(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == nil && len(r.missing) > 0 {
		return fmt.Errorf("%w; no state exists for %s", err, strings.Join(r.missing, ", "))
	}
	return cmp.Or(r.failure, err)
}

func (r *remoteStates) close() {
	if r.server != nil {
		_ = r.server.Close() // the listener is gone either way
	}
}
