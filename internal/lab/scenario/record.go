package scenario

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// Truth is the answer key of a recorded incident.
type Truth struct {
	Fault       string         `json:"fault"`
	Verdict     model.Verdict  `json:"verdict"`
	SafeToRerun bool           `json:"safe_to_rerun"`
	Imports     []model.Import `json:"imports"`
}

// Record replaces dir with the case that a person would put together with terraform and az.
// It then tries the recovery, so the incident is spent afterwards.
func (in *Incident) Record(dir string) error {
	imports, err := in.WantedImports()
	if err != nil {
		return err
	}
	files := in.azureEvidence()
	files["truth.json"] = indented(Truth{in.Fault, in.Verdict, in.Safe, imports})
	err = rig.InTurn(
		func() error { return in.addCheckout(files) },
		func() error { return in.addPlans(files) },
		func() error { return in.checkAnonymous(files) },
		func() error { return in.checkRecovery(imports) },
		func() error { return os.RemoveAll(dir) },
	)
	if err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
	}
	return err
}

func indented(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data, into memory
	return out.Bytes()
}

var lockHolder = regexp.MustCompile(`"Who":"[^"]*"`)

func (in *Incident) azureEvidence() map[string][]byte {
	l, state := in.Stack.Lab, in.Stack.State()
	var bodies []standin.Object
	for _, r := range l.Resources() {
		if !r.Hidden && r.Created.By != standin.Platform {
			bodies = append(bodies, r.Body)
		}
	}
	files := map[string][]byte{
		"state.json": state.Data, "state-at-start.json": in.StateAtStart, "lock.json": []byte("null\n"),
		"resources.json":    indented(bodies),
		"activity-log.json": indented(standin.Object{"value": l.Events(in.Apply.Start.Add(-24 * time.Hour))}),
	}
	if info := state.LockInfo(); info != nil {
		files["lock.json"] = lockHolder.ReplaceAll(info, []byte(`"Who":"runner@build-agent-3"`))
	}
	log := rig.LogFile
	if in.jsonLog {
		log = "apply.jsonl"
	}
	files[log] = []byte(in.Apply.Output)
	return files
}

func (in *Incident) addCheckout(files map[string][]byte) (err error) {
	s := in.Stack
	for name := range strings.FieldsSeq(s.Shell("git ls-files").Stdout) {
		if name != ".gitignore" && err == nil {
			files["config/"+name], err = os.ReadFile(s.Path(name))
		}
	}
	for _, name := range []string{rig.PlanFile, "errored.tfstate"} {
		if data, err := os.ReadFile(s.Path(name)); err == nil {
			files[name] = data
		}
	}
	return err
}

func (in *Incident) addPlans(files map[string][]byte) error {
	s, scratch := in.Stack, in.Stack.Outside("scratch-plan")
	for name, flag := range map[string]string{"plan.json": "", "replan.json": "-refresh=true", "refresh.json": "-refresh-only"} {
		saved := rig.PlanFile
		if flag != "" {
			saved = scratch
			if err := s.Terraform("plan", "-no-color", "-lock=false", flag, "-out="+saved).Err(); err != nil {
				return err
			}
		}
		shown := s.Terraform("show", "-json", saved)
		if err := shown.Err(); err != nil {
			return err
		}
		files[name] = []byte(shown.Stdout)
	}
	var plan struct {
		Version string `json:"terraform_version"`
	}
	err := json.Unmarshal(files["plan.json"], &plan)
	files["context.yaml"] = in.context(plan.Version)
	return err
}

func (in *Incident) context(version string) []byte {
	number := crc32.ChecksumIEEE([]byte(in.Name)) % 9000
	return fmt.Appendf(nil, `incident: INC-%d
pipeline_run: "%d"
commit: "%s"
terraform_version: "%s"
workspace: %s
backend_key: %s
plan_artifact: %s
execution_identity: %s
started_at_utc: "%s"
failed_at_utc: "%s"
`, 1000+number, 40000+3*number, in.Commit, version, in.Workspace, in.Stack.Key, rig.PlanFile, standin.Pipeline.ObjectID(),
		in.Apply.Start.UTC().Format(time.RFC3339), in.Apply.End.UTC().Format(time.RFC3339))
}

// checkAnonymous makes sure that nothing, the saved plan's insides included, names this machine.
func (in *Incident) checkAnonymous(files map[string][]byte) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	for name, data := range files {
		if name == rig.PlanFile {
			if data, err = unzipAll(data); err != nil {
				return err
			}
		}
		for _, private := range []string{in.Stack.Root, rig.ToolsRoot(), "@" + host} {
			if bytes.Contains(data, []byte(private)) {
				return fmt.Errorf("%s mentions %s", name, private)
			}
		}
	}
	return nil
}

func unzipAll(data []byte) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	var all bytes.Buffer
	for _, f := range archive.File {
		entry, err := f.Open()
		if err != nil {
			return nil, err
		}
		if _, err := io.Copy(&all, entry); err != nil {
			return nil, err
		}
	}
	return all.Bytes(), nil
}

// checkRecovery shows with Terraform that the imports, or a rerun that is called safe, converge.
func (in *Incident) checkRecovery(imports []model.Import) error {
	if !in.Safe && in.Verdict != model.VerdictImport {
		return nil
	}
	s, blocks := in.Stack, ""
	for _, i := range imports {
		blocks += rig.ImportBlock(string(i.To), i.ID)
	}
	s.Lab.EditBlob(s.BlobName(), func(b *standin.Blob) { b.LeaseID = "" })
	return rig.InTurn(
		func() error { return s.Write("imports.tf", blocks) },
		func() error { return s.Terraform("apply", "-no-color", "-auto-approve").Err() },
		s.Converged,
	)
}
