package collect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/gitinfo"
	"tftriage/internal/terraform/scratch"
	"tftriage/internal/terraform/source"
)

// readGit compares the folder with its commit, and settles which commit is planned.
func (s *Setup) readGit(ctx context.Context) {
	repo, err := gitinfo.Open(ctx, s.Options.Dir, s.env)
	if errors.Is(err, gitinfo.ErrOtherOwner) {
		s.notef("%v, so its commits are not known. Next: %s", err, usererr.Hint(err))
	}
	if s.repo = repo; !s.Options.NoRun {
		s.findCommit(ctx)
	}
	if err != nil {
		return
	}
	s.Checkout.Commit = repo.Head
	usage := &s.Checkout.Usage
	usage.Remote, usage.DefaultBranch = repo.Origin(ctx)
	s.Options.Fork = s.Options.Fork || s.ranInAnotherRepository(ctx)
	if s.Context.Commit != "" {
		usage.Ahead, usage.Behind = repo.Distance(ctx, s.Context.Commit)
	}
	paths := s.stackPaths()
	s.Checkout.Dirty = s.dirtyFiles(ctx, paths)
	s.Checkout.Unmerged = repo.Upstream(ctx).Ahead > 0
	ranAsIs := s.madeFrom(ctx, s.saved(), "")
	switch stated := s.Context.Commit; {
	case s.Options.NoRun || s.terragrunt:
	case s.amendedFromFolder(ctx):
		// A plan of this folder was approved in place of the run's, so this folder is what a rerun applies.
	case stated != "" && !strings.HasPrefix(repo.Head, strings.ToLower(stated)):
		if _, err := repo.Resolve(ctx, stated); err == nil || !ranAsIs || s.saved() == nil {
			s.commit, s.commitMissing = stated, err != nil
		}
	case stated != "" && s.saved() == nil && len(s.Checkout.Dirty) > 0 && s.ranInPipeline():
		s.commit = repo.Head
	case !ranAsIs && len(s.Checkout.Dirty) > 0 && s.madeFrom(ctx, s.saved(), repo.Head):
		s.commit = repo.Head
	}
	// After a failed run, main may have moved on, so HEAD says nothing about the run's commit.
	if s.Options.NoRun && ranAsIs {
		s.offer(model.Context{Commit: repo.Head}, model.OriginCheckout)
	}
	if s.commit == "" && len(s.Checkout.Dirty) > 0 {
		s.Checkout.PreviousCommit = repo.Head // the change itself was never committed
	} else {
		s.Checkout.PreviousCommit = repo.Previous(ctx, cmp.Or(s.commit, repo.Head), paths...)
	}
	if s.Options.Previous != "" {
		s.Checkout.PreviousCommit, _ = repo.Resolve(ctx, s.Options.Previous) // the reverse plan reports a bad one
	}
}

// ranInAnotherRepository reports whether the URL is that of a fork's own run, of a commit that is not here.
// A host serves a fork's commits through the original too, so fetching it would succeed.
func (s *Setup) ranInAnotherRepository(ctx context.Context) bool {
	run := s.Options.Run
	if run == nil || run.Repository == "" {
		return false
	}
	page, _ := url.Parse(run.Context.RunURL) // it was parsed before the download
	remote := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(s.Checkout.Usage.Remote, ":", "/")), "/"), ".git")
	_, err := s.repo.Resolve(ctx, s.Context.Commit)
	return err != nil && strings.Contains(remote, page.Hostname()) && !strings.HasSuffix(remote, "/"+strings.ToLower(run.Repository))
}

// ranInPipeline is false of a run that was frozen on a workstation, which may have applied uncommitted files.
func (s *Setup) ranInPipeline() bool {
	return s.Context.FrozenAt.IsZero() || s.Context.PipelineRun != ""
}

// findCommit takes the run's commit from the CI system's record or from the log, unless it was stated.
func (s *Setup) findCommit(ctx context.Context) {
	var logged string
	var here bool
	if s.log != nil {
		logged = s.log.Settings.Commit
	}
	if s.repo != nil && logged != "" {
		if full, err := s.repo.Resolve(ctx, logged); err == nil {
			logged, here = full, true
		}
	}
	// A job can check out another commit than the one that started it. If this
	// checkout lacks that commit, it may be a stranger's, and is not fetched on the log's word.
	if run := s.Options.Run; run != nil && !run.Merged && (!here || logged == run.Context.Commit) {
		s.offer(model.Context{Commit: run.Context.Commit}, fromRecord)
	}
	s.offer(model.Context{Commit: logged}, fromLog)
}

// amended returns the plan that someone has approved in place of the run's, or nil.
func (s *Setup) amended() *model.Plan { return cmp.Or(s.stored, &model.Case{}).Amended }

func (s *Setup) amendedFromFolder(ctx context.Context) bool {
	p := s.amended()
	if p != nil && p.Saved == nil {
		// JSON does not say which files it was made from. Only the case's own fresh plan is known to be of the run's commit.
		return s.stored.Replan == nil || !s.stored.Replan.Timestamp.Equal(p.Timestamp)
	}
	return p != nil && s.madeFrom(ctx, p.Saved, "")
}

// madeFrom reports whether a saved plan, if there is one, was made from a commit's files; "" is the folder as it is.
func (s *Setup) madeFrom(ctx context.Context, saved *model.SavedPlan, commit string) bool {
	if saved == nil || len(saved.ConfigFiles) == 0 {
		return true
	}
	files, err := scratch.Config(ctx, scratch.Spec{Dir: s.workDir, Commit: commit, Env: s.env})
	if err != nil {
		return false
	}
	return sameConfig(files, saved.ConfigFiles)
}

func sameConfig(files fs.FS, digests map[string]string) bool {
	tree, err := config.Load(files)
	if err != nil {
		return false
	}
	here := tree.Digests()
	for name, sum := range here {
		if digests[name] != sum {
			return false
		}
	}
	return len(here) == len(digests) || tree.Model().Incomplete
}

// stackPaths returns the stack's folder, and its modules and variable files elsewhere in the checkout.
func (s *Setup) stackPaths() []string {
	paths := slices.Clone(s.varFiles)
	if !s.terragrunt {
		for _, module := range source.Modules(s.workDir, backend.DataDir(s.workDir, s.env)) {
			paths = append(paths, module.Path(s.workDir))
		}
	}
	return append(slices.DeleteFunc(paths, func(path string) bool {
		rel, err := filepath.Rel(s.repo.Top, path)
		return err != nil || !filepath.IsLocal(rel) || strings.Contains(rel, ".terraform")
	}), s.Options.Dir)
}

// dirtyFiles lists the files that differ from HEAD and could change a plan. Files that a run leaves behind do not count.
func (s *Setup) dirtyFiles(ctx context.Context, paths []string) (dirty []string) {
	changes, _ := s.repo.Changes(ctx, paths...) // the saved plan's configuration is compared too
	for _, change := range changes {
		path := filepath.Join(s.repo.Top, filepath.FromSlash(change.Path))
		name := filepath.Base(path)
		counts := !change.Untracked && !strings.Contains(name, "tfstate") && !slices.Contains(pathsOf(s.folder), path)
		if source.IsConfig(name) || source.IsVariables(name) && change.Untracked {
			counts = slices.Contains(paths, filepath.Dir(path)) || slices.Contains(paths, path)
		}
		if rel, err := filepath.Rel(s.Options.Dir, path); counts && err == nil {
			dirty = append(dirty, filepath.ToSlash(rel))
		}
	}
	return dirty
}
