package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// staleAfter is the age from which evidence gets a warning, since another run may have started meanwhile.
const staleAfter = 15 * time.Minute

// About returns one line that says which run the diagnosis is of, and when its
// evidence was read. Where now is zero, it leaves out the evidence's age.
func About(d *model.Diagnosis, now time.Time) string {
	parts := []string{runName(d), d.Context.Folder}
	if d.Context.Workspace != "" && d.Context.Workspace != "default" {
		parts = append(parts, "workspace "+d.Context.Workspace)
	}
	parts = append(parts, commitWords(d), strings.Join(d.Context.Mode.Flags(), " "), strings.Join(d.Context.VarFiles, ", "), AsOf(d, now))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func runName(d *model.Diagnosis) string {
	if d.Context.PipelineRun == "" {
		return ""
	}
	attempt := 0
	for i := range d.Rows {
		if f := d.Rows[i].Failure; f != nil {
			attempt = max(attempt, f.Attempt)
		}
	}
	if attempt > 1 {
		return fmt.Sprintf("Run %s, attempt %d", d.Context.PipelineRun, attempt)
	}
	return "Run " + d.Context.PipelineRun
}

func commitWords(d *model.Diagnosis) string {
	commit := d.Context.Commit
	if commit == "" {
		return ""
	}
	words := "commit " + commit[:min(len(commit), 7)]
	switch ahead, behind := d.Usage.Ahead, d.Usage.Behind; {
	case ahead > 0 && behind > 0:
		return fmt.Sprintf("%s (your checkout is %d ahead and %d behind)", words, ahead, behind)
	case ahead > 0:
		return fmt.Sprintf("%s (your checkout is %d ahead)", words, ahead)
	case behind > 0:
		return fmt.Sprintf("%s (your checkout is %d behind)", words, behind)
	}
	return words
}

// AsOf says when the evidence was read and, unless now is zero, how long ago that is.
func AsOf(d *model.Diagnosis, now time.Time) string {
	switch {
	case d.AsOf.IsZero():
		return "evidence of unknown age"
	case now.IsZero():
		return "evidence as of " + text.Instant(d.AsOf)
	}
	return "evidence as of " + text.Instant(d.AsOf) + " (" + Ago(now.Sub(d.AsOf)) + ")"
}

// Stale reports whether the evidence of an open incident is too old to act on.
func Stale(d *model.Diagnosis, now time.Time) bool {
	return d.Progress != model.Recovered && !d.AsOf.IsZero() && now.Sub(d.AsOf) > staleAfter
}

// Ago words an age, such as "4 days ago".
func Ago(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < 2*time.Hour:
		return text.Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return text.Count(int(d.Hours()), "hour") + " ago"
	}
	return text.Count(int(d.Hours()/24), "day") + " ago"
}

// givenFiles names the roles of the files that a person supplies, where taking the wrong file changes the verdict.
var givenFiles = map[string]string{
	string(model.SourceLog): "apply log", string(model.SourcePlan): "approved plan", model.RoleSavedPlan: "approved plan",
}

// UsedFiles names the files that the diagnosis rests on. The apply log and the
// approved plan come first, under the names that they had before the case copied them.
func UsedFiles(d *model.Diagnosis) []string {
	var given, rest []string
	for _, f := range d.Used {
		switch role := givenFiles[f.Role]; {
		case role != "":
			given = append(given, cmp.Or(f.Origin, f.Path)+" ("+role+")")
		case f.Role == string(model.SourceConfig):
			rest = append(rest, "the configuration")
		default:
			rest = append(rest, path.Base(f.Path))
		}
	}
	slices.Sort(rest)
	return slices.Concat(slices.Compact(given), slices.Compact(rest))
}

// SoFar says what a diagnosis shows while its plans are still running. It never says that a rerun is safe.
func SoFar(d *model.Diagnosis) string {
	if d.Verdict == model.VerdictRerun && len(d.Needs) == 0 || d.SafeToRerun || d.Progress == model.Recovered {
		return "A rerun may finish the job. Wait for the fresh plan."
	}
	return strings.TrimLeft(strings.TrimPrefix(d.Headline, d.Answer), ".:, ")
}
