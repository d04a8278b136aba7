// Command sweep plays drawn incidents and prints its figures. It carries on from the results in
// its folder, and exits with 1 if the advice misses a target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/sweep"
)

type flags struct {
	sweep.Options
	seed                   uint64
	n                      int
	folders                []string
	again                  *regexp.Regexp
	shrink                 string
	misses, broken, report bool
}

func main() {
	var f flags
	flag.StringVar(&f.Dir, "dir", filepath.Join("bin", "sweep"), "the `folder` for results and for the incidents that went wrong")
	flag.Uint64Var(&f.seed, "seed", 1, "what the incidents are drawn from")
	flag.IntVar(&f.n, "n", 320, "how many incidents to draw")
	flag.Func("stack", "sweep this `folder` as it is, in place of generated stacks; repeatable, and may be a pattern", f.addFolders)
	flag.IntVar(&f.Jobs, "jobs", min(16*runtime.NumCPU(), 40), "incidents side by side; each takes about 300 MB")
	flag.Func("again", "play again the earlier incidents whose line matches this `regexp`", func(pattern string) (err error) {
		f.again, err = regexp.Compile(pattern)
		return err
	})
	flag.BoolVar(&f.misses, "misses", false, "play again the earlier incidents that went wrong")
	flag.StringVar(&f.shrink, "shrink", "", "find a small case of the earlier incident with this `name`")
	flag.BoolVar(&f.broken, "break-gate", false, "build tftriage with its ownership gate broken, to show that the sweep can fail")
	flag.BoolVar(&f.report, "report", false, "play nothing: print the figures so far")
	flag.Parse()
	if err := run(f); err != nil {
		fmt.Fprintln(os.Stderr, "sweep:", err)
		os.Exit(1)
	}
}

func (f *flags) addFolders(pattern string) error {
	pattern, err := filepath.Abs(pattern)
	if err != nil {
		return err
	}
	folders, err := filepath.Glob(pattern)
	if f.folders = append(f.folders, folders...); err == nil && len(folders) == 0 {
		return errors.New("there is no such folder")
	}
	return err
}

func run(f flags) (err error) {
	if f.broken {
		f.Dir += "-broken"
	}
	if f.Dir, err = filepath.Abs(f.Dir); err != nil {
		return err
	}
	results, err := sweep.Load(f.Dir)
	if err == nil && !f.report {
		results, err = play(f, results)
	}
	if f.shrink != "" {
		return err
	}
	fmt.Print(sweep.Report(results))
	if err == nil && !sweep.Score(results).MeetsTargets() {
		return errors.New("the targets are no harm, no dead end, 95% recovered, and 90% with no question; the misses are kept in " + filepath.Join(f.Dir, "incidents"))
	}
	return err
}

func play(f flags, earlier []sweep.Result) ([]sweep.Result, error) {
	build := sweep.BuildWithBrokenGate
	if !f.broken {
		build = func(dir string) (string, error) { return rig.BuildProduct(dir) }
	}
	dir, err := os.MkdirTemp("", "tftriage-sweep-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if f.Product, err = build(dir); err != nil {
		return nil, err
	}
	f.Progress = func(line string) { fmt.Fprintln(os.Stderr, line) }
	commit, _ := exec.Command("git", "describe", "--always", "--dirty").Output() // outside git it has no name
	f.Build = strings.TrimSpace(string(commit))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if f.shrink == "" {
		return sweep.Run(ctx, f.Options, f.batches(earlier))
	}
	i := slices.IndexFunc(earlier, func(r sweep.Result) bool { return r.Name == f.shrink && r.Miss() })
	if i < 0 {
		return nil, fmt.Errorf("%s has no miss named %s; -report lists them", f.Dir, f.shrink)
	}
	fmt.Println(sweep.Shrink(ctx, f.Options, earlier[i]))
	return nil, ctx.Err()
}

func (f flags) batches(earlier []sweep.Result) []sweep.Batch {
	if !f.misses && f.again == nil {
		return sweep.Draw(f.seed, f.n, f.folders)
	}
	var chosen []sweep.Incident
	for _, r := range earlier {
		if (!f.misses || r.Miss()) && (f.again == nil || f.again.MatchString(r.String())) {
			chosen = append(chosen, r.Incident)
		}
	}
	return sweep.Replay(chosen...)
}
