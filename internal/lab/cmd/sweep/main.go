// Command sweep runs the fault sweep and prints its figures. It carries on from the results in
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
	"strings"
	"syscall"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/sweep"
)

type flags struct {
	sweep.Options
	only                         string
	redo, misses, broken, report bool
}

func main() {
	var f flags
	flag.StringVar(&f.Dir, "dir", filepath.Join("bin", "sweep"), "the `folder` for results and for the incidents that went wrong")
	flag.Uint64Var(&f.Seed, "seed", 1, "picks the variants, the crossed sample and the order")
	flag.IntVar(&f.Limit, "n", 0, "play at most this many incidents")
	flag.IntVar(&f.Jobs, "jobs", min(12*runtime.NumCPU(), 32), "incidents side by side; each takes about 300 MB")
	flag.BoolVar(&f.SkipBaselines, "no-baselines", false, "leave out the blind retry and the blind import")
	flag.StringVar(&f.only, "only", "", "play only the incidents whose name matches this `regexp`")
	flag.BoolVar(&f.redo, "redo", false, "also play the incidents whose result is from another commit")
	flag.BoolVar(&f.misses, "misses", false, "play again only the incidents that went wrong")
	flag.BoolVar(&f.broken, "break-gate", false, "build tftriage with its ownership gate broken, to show that the sweep can fail")
	flag.BoolVar(&f.report, "report", false, "play nothing: print the figures so far")
	flag.Parse()
	if err := run(f); err != nil {
		fmt.Fprintln(os.Stderr, "sweep:", err)
		os.Exit(1)
	}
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
		results, err = play(f)
	}
	fmt.Print(sweep.Report(results))
	if err == nil && !sweep.Score(results).MeetsTargets() {
		return errors.New("the targets are no false safe and 95% recovered; the misses are kept in " + filepath.Join(f.Dir, "incidents"))
	}
	return err
}

func play(f flags) ([]sweep.Result, error) {
	only, err := regexp.Compile(f.only)
	if err != nil {
		return nil, err
	}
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
	f.Choose = func(in sweep.Incident, earlier *sweep.Result) bool {
		if f.misses {
			return only.MatchString(in.Name) && earlier != nil && earlier.Miss()
		}
		return only.MatchString(in.Name) && (earlier == nil || f.redo && earlier.Build != f.Build)
	}
	f.Progress = func(r sweep.Result, done, total int) { fmt.Fprintf(os.Stderr, "%d/%d %s\n", done, total, r) }
	commit, _ := exec.Command("git", "describe", "--always", "--dirty").Output() // outside git it has no name
	f.Build = strings.TrimSpace(string(commit))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return sweep.Run(ctx, f.Options)
}
