package incident

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/casefile/bundle"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/triage"
)

// BundleOptions says what kind of bundle to write. The zero value is a shareable one.
type BundleOptions struct {
	// Full keeps the raw evidence, and needs Recipients.
	Full       bool
	Recipients []age.Recipient
	// Now and Version go into the manifest.
	Now     time.Time
	Version string
	// Sender and Note are for whoever gets the bundle.
	Sender, Note string
	// DeleteAfter defaults to casefile.Retention from now.
	DeleteAfter time.Time
}

// BundleResult describes a bundle that was written.
type BundleResult struct {
	Path string `json:"path"`
	*bundle.Manifest
	// Differences says how the bundle's rows replay otherwise than the case's. It should be empty.
	Differences []string `json:"replay_differences"`
}

// WriteBundle exports the case to a new file. A shareable bundle is replayed
// first, and is not written if it would give other advice than the case.
func (in *Incident) WriteBundle(path string, opts BundleOptions) (*BundleResult, error) {
	if opts.Now.IsZero() {
		opts.Now = time.Now()
	}
	now := opts.Now.UTC().Truncate(time.Second)
	raw, d := in.analysis(), in.Diagnose()
	result := &BundleResult{Path: path, Differences: []string{}, Manifest: &bundle.Manifest{
		Kind: bundle.Shareable, ToolVersion: cmp.Or(opts.Version, "unknown"), Verdict: d.Verdict, LeftOut: []bundle.Omission{},
		Handover:  in.handover(opts.Sender, opts.Note),
		CreatedAt: now, DeleteAfter: cmp.Or(opts.DeleteAfter, now.Add(casefile.Retention)),
	}}
	var files []bundle.File
	var err error
	if opts.Full {
		files, err = in.fullEvidence(result)
	} else {
		files, err = in.redactedEvidence(result, raw, d)
	}
	if err != nil {
		return nil, err
	}
	reports, err := in.reportFiles(result.Manifest)
	if err != nil {
		return nil, err
	}
	return result, bundle.Write(path, result.Manifest, append(reports, files...), opts.Recipients)
}

func (in *Incident) fullEvidence(result *BundleResult) ([]bundle.File, error) {
	if err := in.NeedRaw("--full"); err != nil {
		return nil, err
	}
	if info, err := os.Stat(in.Path); err != nil || !info.IsDir() || bundle.Is(in.Path) {
		return nil, usererr.New("name the case's folder", "a full bundle is made from a case folder, and %s is not one", in.Name())
	}
	files, omissions, err := bundle.RawFiles(os.DirFS(in.Path), in.evidence)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = usererr.New("check its permissions", "cannot read %s: %w", filepath.Join(in.Path, pathErr.Path), pathErr.Err)
	}
	result.Kind, result.LeftOut = bundle.Full, append(result.LeftOut, omissions...)
	return files, err
}

func (in *Incident) redactedEvidence(result *BundleResult, raw, d *model.Diagnosis) ([]bundle.File, error) {
	files, replayed, err := bundle.Evidence(redact.Case(redact.For(in.evidence), raw))
	if err != nil {
		return nil, err
	}
	again := triage.Analyse(replayed)
	if differs := adviceDifference(raw, again); differs != "" {
		return nil, usererr.New("send the output of `tftriage report`, or a bundle made with --full; please also report this as a bug",
			"no bundle was written, because with its secrets removed the evidence would give %s", differs)
	}
	result.Differences = append(result.Differences, rowDifferences(d.Rows, again.Rows)...)
	result.LeftOut = bundle.Omissions(replayed)
	return files, nil
}

func adviceDifference(a, b *model.Diagnosis) string {
	switch {
	case a.Verdict != b.Verdict:
		return fmt.Sprintf("the verdict %s instead of %s", b.Verdict, a.Verdict)
	case a.SafeToRerun != b.SafeToRerun:
		return "a different answer to whether a rerun is safe"
	case !slices.EqualFunc(a.Imports, b.Imports, func(x, y model.Import) bool { return x.To == y.To && x.ID == y.ID }):
		return "different imports"
	}
	return ""
}

func rowDifferences(ofCase, ofBundle []model.Row) []string {
	summary := func(r *model.Row) string {
		return strings.TrimSpace(fmt.Sprintf("%s, %s, %s %s", r.Class, r.BreakPoint, r.Reality, r.AzureID))
	}
	replayed := make(map[model.Slot]*model.Row, len(ofBundle))
	for i := range ofBundle {
		replayed[ofBundle[i].Slot] = &ofBundle[i]
	}
	var differences []string
	for i := range ofCase {
		row := &ofCase[i]
		if again := replayed[row.Slot]; again == nil {
			differences = append(differences, row.Label()+" has no row in the bundle")
		} else if summary(row) != summary(again) {
			differences = append(differences, fmt.Sprintf("%s is %q in the case, and %q in the bundle", row.Label(), summary(row), summary(again)))
		}
	}
	if len(ofBundle) > len(ofCase) {
		differences = append(differences, "the bundle has more rows than the case")
	}
	return differences
}

// withoutDigests drops from the reports the digests against which a guess at the variables could be tested.
func withoutDigests(d *model.Diagnosis) *model.Diagnosis {
	out := *d
	out.Context.PlanHash, out.Context.VariablesHash = "", ""
	return &out
}

// reportFiles returns the files of a bundle that are for a reader without the tool.
func (in *Incident) reportFiles(m *Manifest) ([]bundle.File, error) {
	const source = "the diagnosis of the case"
	record, now := in.Record(), m.CreatedAt
	record.Diagnosis, record.Handover = withoutDigests(record.Diagnosis), &m.Handover
	var page, markdown bytes.Buffer
	data, err := bundle.JSON(record)
	if err := errors.Join(err, record.HTML(&page), record.Markdown(&markdown)); err != nil {
		return nil, err
	}
	files := []bundle.File{
		bundle.Bytes("report.html", source, now, page.Bytes()),
		bundle.Bytes("report.md", source, now, markdown.Bytes()),
		bundle.Bytes("report.json", source, now, data),
	}
	if imports := in.Imports(); len(imports.List) > 0 {
		files = append(files, bundle.Bytes("imports.tf", source, now, imports.Blocks()))
	}
	return files, nil
}
