package incident

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/casefile/attempt"
	"tftriage/internal/casefile/bundle"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
	"tftriage/internal/incident/freeze"
)

// applyFile holds an attempt's Apply. It is never published, since an argument can be a secret.
const applyFile = "command.json"

// privateRoot returns the folder that holds, unencrypted, the attempts of this
// job or, outside a job, those that were started in workDir.
func privateRoot(env environ.Env, workDir string) (string, error) {
	job := ci.Detect(env)
	base, key := job.Temp, job.Run
	if cases := casefile.DefaultRoot(env); base == "" && cases != "" {
		base = filepath.Dir(cases)
	}
	if base == "" {
		return "", usererr.New("set HOME or XDG_STATE_HOME", "there is no folder to keep the journal in")
	}
	if resolved, err := filepath.EvalSymlinks(workDir); err == nil && job.Temp == "" {
		key += "\n" + resolved
	}
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(base, "tftriage-runs", fmt.Sprintf("%x", sum[:8])), nil
}

// removeExpired deletes old attempts, also other jobs', on a machine that keeps its files between jobs.
func removeExpired(root string, now time.Time) {
	jobs, _ := os.ReadDir(filepath.Dir(root)) // whatever stays is tried again next time
	for _, job := range jobs {
		dir := filepath.Join(filepath.Dir(root), job.Name())
		attempts, _ := os.ReadDir(dir)
		for _, a := range attempts {
			if info, err := a.Info(); err == nil && now.Sub(info.ModTime()) > freeze.KeepFor {
				_ = os.RemoveAll(filepath.Join(dir, a.Name()))
				_ = os.Remove(dir) // if that was its last
			}
		}
	}
}

func (a Apply) save(in attempt.Attempt) error {
	return safefile.Create(in.Path(applyFile), 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(a) })
}

func loadApply(from attempt.Attempt) (a Apply, err error) {
	data, err := os.ReadFile(from.Path(applyFile))
	if err != nil {
		return a, err
	}
	if err := json.Unmarshal(data, &a); err != nil || len(a.Args) == 0 {
		return a, usererr.New("run `tftriage diagnose --log "+from.Path(attempt.Journal)+"`", "%s is damaged", from.Path(applyFile))
	}
	return a, nil
}

// PassphraseVariable holds the passphrase of encrypted evidence.
const PassphraseVariable = "TFTRIAGE_PASSPHRASE"

// unexpanded matches a reference to a variable that a pipeline left as it was written.
var unexpanded = regexp.MustCompile(`^\s*(\$\([\w.-]+\)|\$\{\{.*\}\}|\$\{\w+\}|\$[A-Z_]*PASSPHRASE|%\w*PASSPHRASE%)\s*$`)

// Passphrase returns the passphrase that the environment holds, or "".
func Passphrase(env environ.Env) (string, error) {
	passphrase := env.Get(PassphraseVariable)
	if unexpanded.MatchString(passphrase) {
		return "", usererr.New("define that secret in the pipeline", "%s is refused: it holds the name of a pipeline variable that was not expanded, which anyone could guess", PassphraseVariable)
	}
	return passphrase, nil
}

// recipients returns who may open the published evidence. It is nil where nothing is published.
func (r Runner) recipients(apply Apply) ([]age.Recipient, error) {
	if apply.Evidence == "" {
		return nil, nil
	}
	if len(apply.Recipients) > 0 {
		return bundle.Recipients(apply.Recipients)
	}
	passphrase, err := Passphrase(r.Env)
	if passphrase == "" {
		return nil, cmp.Or(err, usererr.New("set "+PassphraseVariable+", or add --recipient", "they hold secrets, and there is no key to encrypt them with"))
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	return []age.Recipient{recipient}, err
}

// WithKeptEvidence adds to the options of a new collection what `run` or `freeze` kept
// of this folder's last apply, unless the user has named a context.
func WithKeptEvidence(ctx context.Context, o collect.Options, now time.Time) collect.Options {
	env := environ.Env(o.Env)
	if o.ContextFile != "" || env.Get("TFTRIAGE_CONTEXT") != "" {
		return o
	}
	if attempts := lastFailedRun(ctx, o, now); len(attempts) > 0 && len(o.Logs) == 0 && o.Plan == "" {
		if with, err := withAttempts(o, attempts); err == nil {
			return with
		}
	}
	if files := freeze.Locate(ctx, env, o.Dir, o.Plan, now); len(files) > 0 {
		o.Env = env.With("TFTRIAGE_CONTEXT=" + strings.Join(files, string(os.PathListSeparator)))
	}
	return o
}

// lastFailedRun returns the attempts that lead to the stack's last apply under `run`, if that one failed.
func lastFailedRun(ctx context.Context, o collect.Options, now time.Time) []attempt.Attempt {
	workDir, _ := os.Getwd()
	stack, _ := os.Stat(cmp.Or(o.Dir, "."))
	root, _ := privateRoot(o.Env, workDir)
	all, _ := attempt.List(root) // without them, the collection looks in the stack's folder
	for _, a := range slices.Backward(all) {
		apply, err := loadApply(a)
		if err != nil || o.Workspace != "" && o.Workspace != a.Context.Workspace {
			continue
		}
		ran, _ := apply.options(o.Env)
		if dir, err := os.Stat(ran.Dir); err != nil || !os.SameFile(dir, stack) {
			continue
		}
		if a.Succeeded() || !freeze.Recent(ctx, o.Env, o.Dir, a.Context, now) {
			return nil
		}
		return leadingTo(a, all)
	}
	return nil
}
