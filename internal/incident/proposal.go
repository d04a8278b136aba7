package incident

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/triage/recovery"
)

// WriteProposal fills a folder with what a recovery's pull request carries, and returns the files' names.
// The folder must be new or empty, or hold an earlier proposal, which is then replaced.
func (in *Incident) WriteProposal(folder string) ([]string, error) {
	if err := in.NeedRaw("a pull request"); err != nil {
		return nil, err
	}
	// A case that a person filled does not remember --apply-in, and a pull request implies it.
	if err := in.SetApplyIn(model.ApplyInCI); err != nil {
		return nil, err
	}
	files, err := in.proposalFiles()
	if err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(folder); len(entries) > 0 { // Mkdir reports a path that cannot be used
		if earlier, err := readProposal(folder); earlier == nil || err != nil {
			return nil, usererr.New("name a new folder", "%s holds other files than a recovery's, and they are never overwritten", folder)
		}
	} else if err := os.Mkdir(folder, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, usererr.New("name a new folder inside the stack's folder", "cannot create the folder: %w", err)
	}
	var written []string
	for _, name := range []string{model.ProposalFile, model.ProposalScript, model.ProposalRecord, model.ProposalDescription} {
		path := filepath.Join(folder, name)
		if len(files[name]) > 0 {
			err, written = safefile.Replace(path, 0o644, safefile.Bytes(files[name])), append(written, name)
		} else if err = os.Remove(path); errors.Is(err, fs.ErrNotExist) {
			// An earlier round's script must not run again.
			err = nil
		}
		if err != nil {
			return nil, err
		}
	}
	return written, nil
}

func (in *Incident) proposalFiles() (map[string][]byte, error) {
	d, c := in.Diagnose(), in.evidence
	i := slices.IndexFunc(d.Steps, func(step model.Step) bool { return step.Action == string(recovery.OpenPullRequest) })
	switch {
	case i < 0:
		return nil, usererr.New("follow the steps of `"+d.Shell.Command("tftriage", "diagnose", in.Name(), "--apply-in", "ci")+"`", "the steps call for no pull request now. %s", d.Headline)
	case strings.Contains(d.Steps[i].Script, redact.Hidden):
		return nil, usererr.New("take the steps that `diagnose --apply-in here` prints by hand", "the recovery script would hold a secret, so it cannot be committed")
	}
	proposal := model.Proposal{FormatVersion: model.FormatVersion, Run: d.Context.RunURL, Statements: d.Statements, Approved: recovery.Fingerprints(c.Amended)}
	if c.Context.FrozenAt.IsZero() {
		proposal.Identity = d.Context.Identity
	}
	if c.State != nil {
		proposal.State = c.State.Stamp
	}
	statements, err := json.MarshalIndent(proposal, "", "  ")
	if err != nil {
		return nil, err
	}
	var record bytes.Buffer
	if err := in.Record().Markdown(&record); err != nil {
		return nil, err
	}
	limit := model.ForgeOf(d.Usage.Remote, d.Context.CI).DescriptionLimit()
	return map[string][]byte{
		model.ProposalFile: append(statements, '\n'), model.ProposalScript: []byte(d.Steps[i].Script),
		model.ProposalRecord: record.Bytes(), model.ProposalDescription: []byte(cutMarkdown(record.String(), limit)),
	}, nil
}

// cutMarkdown keeps as many whole lines as fit the limit, and never ends inside a code block.
// It counts UTF-16 units and two for each line's end, which no service exceeds.
func cutMarkdown(markdown string, limit int) string {
	const note = "\n\nThe rest of the change record is in `" + model.ProposalFolder + "/" + model.ProposalRecord + "`.\n"
	size := func(s string) int { return len(utf16.Encode([]rune(s))) + strings.Count(s, "\n") }
	if size(markdown) <= limit {
		return markdown
	}
	room, read, keep, fence := limit-size(note), 0, 0, ""
	for line := range strings.Lines(markdown) {
		if room -= size(line); room < 0 {
			break
		}
		read += len(line)
		switch trimmed := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(trimmed, "```"):
			fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`"))]
		case trimmed == fence:
			fence = ""
		}
		if fence == "" && !strings.HasPrefix(line, "#") && line != "\n" {
			keep = read
		}
	}
	return strings.TrimRight(markdown[:keep], "\n") + note
}

// readProposal returns nil if the folder holds none.
func readProposal(folder string) (*model.Proposal, error) {
	const again = "write it again with `tftriage report CASE --pull-request FOLDER`"
	path := filepath.Join(folder, model.ProposalFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var proposal model.Proposal
	if err == nil {
		err = json.Unmarshal([]byte(textio.Decode(data)), &proposal)
	}
	switch {
	case err != nil:
		return nil, usererr.New(again, "cannot read %s: %w", path, err)
	case proposal.FormatVersion != model.FormatVersion:
		return nil, usererr.New(again+", with this version of tftriage", "%s has format version %d, and this tftriage reads %d", path, proposal.FormatVersion, model.FormatVersion)
	}
	return &proposal, nil
}

// ProposedIdentity returns the run's identity as the recovery's files in a stack's folder name it, or "".
func ProposedIdentity(stackDir string) (string, error) {
	proposal, err := readProposal(filepath.Join(stackDir, model.ProposalFolder))
	if proposal == nil {
		return "", err
	}
	return proposal.Identity, nil
}

// Carried is what a recovery's branch brought to a case.
type Carried struct {
	Statements []model.Statement
	// Unapproved holds the changes of the plan that the branch's approval does not cover. If there is one, the approval does not count.
	Unapproved []model.Slot
}

// AdoptProposal adds to the case the statements that the stack's folder carries, if it carries any.
// An approval counts only if the plan in planFile does nothing beyond the plan that was approved.
func (in *Incident) AdoptProposal(stackDir, planFile string) (Carried, error) {
	folder := filepath.Join(stackDir, model.ProposalFolder)
	proposal, err := readProposal(folder)
	if proposal == nil {
		return Carried{}, err
	}
	if err := in.isSubjectOf(proposal); err != nil {
		return Carried{}, usererr.New("remove the folder, or write it again for this run", "%s %w", folder, err)
	}
	plan, err := casefile.ReadPlan(planFile)
	if err != nil {
		return Carried{}, err
	}
	store, err := in.store()
	if err != nil {
		return Carried{}, err
	}
	unapproved := recovery.Beyond(proposal.Approved, plan)
	var carried Carried
	for _, st := range proposal.Statements {
		switch approves := st.Kind == model.Approved && !st.Withdraws; {
		case approves && len(unapproved) > 0:
			carried.Unapproved = unapproved
			continue
		case approves:
			err = store.AddApproval(st, planFile)
		case !slices.Contains(in.evidence.Statements, st):
			err = store.AddStatement(st)
		}
		if err != nil {
			return Carried{}, err
		}
		carried.Statements = append(carried.Statements, st)
	}
	return maskedFor(carried, nil, in.evidence), in.Reload()
}

// isSubjectOf returns an error unless the proposal was written for this incident.
func (in *Incident) isSubjectOf(proposal *model.Proposal) error {
	c := in.evidence
	switch state := c.State; {
	case proposal.Run != "" && c.Context.RunURL != "" && proposal.Run != in.Diagnose().Context.RunURL:
		return errors.New("belongs to another run, " + proposal.Run)
	case state != nil && proposal.State.Lineage != "" && state.Lineage != proposal.State.Lineage:
		return errors.New("belongs to another state, with the lineage " + proposal.State.Lineage)
	}
	return nil
}
