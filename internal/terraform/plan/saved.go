package plan

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/state"
)

const (
	// maxUnpacked bounds all that is unpacked from one saved plan.
	maxUnpacked = 1 << 30
	maxEntries  = 100_000
	stampBytes  = 4096
)

// ParseSaved reads a saved plan. The file system holds the configuration that
// was planned, laid out for config.Load; Tree.Link then completes the changes.
// An encrypted plan gives ErrEncrypted.
//
// Older versions of Terraform store only the sensitive marks that come from the
// configuration, and add the schema's in `show -json`.
func ParseSaved(data []byte) (*model.Plan, fs.FS, error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) && bytes.Contains(data, []byte(`"encrypted_data"`)) {
		return nil, nil, encrypted()
	}
	p, files, err := readSaved(data)
	if err != nil {
		return nil, nil, usererr.New("download the plan again as a binary file, or give the output of `terraform show -json PLANFILE`",
			"not a readable saved plan: %w", err)
	}
	return p, files, nil
}

func readSaved(data []byte) (*model.Plan, fs.FS, error) {
	a, err := openArchive(data)
	if err != nil {
		return nil, nil, err
	}
	changes, err := a.read("tfplan")
	if err != nil {
		return nil, nil, err
	}
	saved := &model.SavedPlan{}
	if saved.Stamp, err = a.stamp(); err != nil {
		return nil, nil, err
	}
	var wire wireReader
	p, variables := wire.plan(changes, saved)
	if wire.err != nil {
		return nil, nil, wire.err
	}
	files, err := a.configuration()
	if err != nil {
		return nil, nil, err
	}
	// The changes are kept even if the configuration uses syntax that is too new for the HCL reader.
	if tree, err := config.Load(files); err == nil {
		saved.ConfigFiles, saved.ProviderLockHash = tree.Digests(), tree.ProviderLockHash()
		saved.Protected, p.SensitiveVariables = tree.Protected(), tree.SensitiveVariables()
		for name, value := range tree.Defaults() {
			if variables[name] == "" {
				variables[name] = value
			}
		}
		if tree.ReadsData() {
			if p.DataSources, err = a.dataSources(); err != nil {
				return nil, nil, err
			}
		}
	}
	p.Variables = object(variables)
	return p, files, nil
}

// RefreshedState returns the state inside a saved plan: the stored state, as that plan's refresh left it.
func RefreshedState(saved []byte) ([]byte, error) {
	a, err := openArchive(saved)
	if err != nil {
		return nil, err
	}
	return a.read("tfstate")
}

// archive holds the entries of a saved plan by name.
type archive map[string]*zip.File

// openArchive trusts the declared sizes, since package zip fails a read that passes them.
func openArchive(data []byte) (archive, error) {
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it is not a whole zip archive, as a saved plan is")
	}
	if len(z.File) > maxEntries {
		return nil, fmt.Errorf("it has more than %d entries", maxEntries)
	}
	a, total := archive{}, uint64(0)
	for _, f := range z.File {
		if f.Name == "tfstate-prev" {
			continue // never read
		}
		if total += min(f.UncompressedSize64, maxUnpacked+1); total > maxUnpacked {
			return nil, errors.New("it unpacks to more than the limit of 1 GiB")
		}
		a[f.Name] = f
	}
	return a, nil
}

func (a archive) read(name string) ([]byte, error) { return a.readUpTo(name, maxUnpacked+1) }

func (a archive) readUpTo(name string, limit int64) ([]byte, error) {
	f := a[name]
	if f == nil {
		return nil, fmt.Errorf("it has no %s entry", name)
	}
	var b bytes.Buffer
	// Deflate shrinks at most 1032 to 1, which bounds what a false size can reserve.
	b.Grow(int(min(uint64(limit), f.UncompressedSize64, 1032*min(f.CompressedSize64, 1<<16))) + bytes.MinRead)
	r, err := f.Open()
	if err == nil {
		defer r.Close()
		_, err = b.ReadFrom(io.LimitReader(r, limit))
	}
	if err != nil {
		return nil, errors.New("an entry of the archive is damaged")
	}
	return b.Bytes(), nil
}

func (a archive) stamp() (model.Stamp, error) {
	head, err := a.readUpTo("tfstate", stampBytes)
	if err != nil {
		return model.Stamp{}, err
	}
	stamp, ok := state.ParseStamp(string(head))
	if !ok {
		return stamp, errors.New("its copy of the state has no lineage and serial")
	}
	return stamp, nil
}

// dataSources copies what it keeps, so that the rest of the state is freed.
func (a archive) dataSources() ([]model.Object, error) {
	text, err := a.read("tfstate")
	if err != nil {
		return nil, err
	}
	prior, err := state.Parse(string(text))
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(prior.DataSources)
	if err != nil {
		return nil, errors.New("its copy of the state is damaged")
	}
	var sources []model.Object
	err = json.Unmarshal(encoded, &sources)
	return sources, err
}

// configuration puts each module's files where its source says. A module from
// outside the root goes under .terraform, where the manifest finds it.
func (a archive) configuration() (fs.FS, error) {
	var manifest config.Manifest
	list, err := a.read("tfconfig/modules.json")
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(list, &manifest.Modules) != nil {
		return nil, errors.New("its list of modules is damaged")
	}
	dirs := map[string]string{}
	for i := range manifest.Modules {
		m := &manifest.Modules[i]
		if m.Dir = path.Clean(strings.ReplaceAll(m.Dir, `\`, "/")); !fs.ValidPath(m.Dir) || strings.Contains(m.Dir, ":") {
			m.Dir = path.Join(path.Dir(config.ManifestFile), m.Key)
		}
		dirs["tfconfig/m-"+m.Key] = m.Dir
	}
	files := fstest.MapFS{}
	if len(manifest.Modules) > 1 {
		encoded, _ := json.Marshal(manifest) // strings always encode
		files[config.ManifestFile] = &fstest.MapFile{Data: encoded, Mode: 0o600}
	}
	for name := range a {
		target := name
		if dir, ok := dirs[path.Dir(name)]; ok {
			target = path.Join(dir, path.Base(name))
		} else if name != config.LockFile {
			continue
		}
		if !fs.ValidPath(target) || target == "." || strings.Contains(target, `\`) {
			return nil, errors.New("one of its configuration files has a path that leads outside the archive")
		}
		data, err := a.read(name)
		if err != nil {
			return nil, err
		}
		files[target] = &fstest.MapFile{Data: data, Mode: 0o600}
	}
	return files, nil
}
