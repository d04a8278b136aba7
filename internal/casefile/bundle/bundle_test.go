package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"

	"tftriage/internal/base/usererr"
	"tftriage/internal/lab/canary"
	"tftriage/internal/model"
)

const statePath = "tftriage-bundle/evidence/state.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func written(t testing.TB, recipients ...age.Recipient) string {
	t.Helper()
	files, _, err := Evidence(&model.Case{Redacted: true, State: &model.State{Stamp: model.Stamp{Lineage: "l", Serial: 7}}, Lock: &model.Lock{}})
	path := filepath.Join(t.TempDir(), "b.tar.gz")
	if err := errors.Join(err, Write(path, &Manifest{Kind: Shareable, CreatedAt: time.Unix(1e9, 0)}, files, recipients)); err != nil {
		t.Fatal(err)
	}
	return path
}

// packed returns an archive of the files, by name, and then of the bare headers.
func packed(files map[string]string, headers ...*tar.Header) []byte {
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))})
		_, _ = io.WriteString(archive, files[name])
	}
	for _, header := range headers {
		_ = archive.WriteHeader(header)
	}
	_, _ = archive.Close(), zipped.Close()
	return b.Bytes()
}

func wantRefusal(t *testing.T, path string, keys Keys, want string) {
	t.Helper()
	if _, err := openCase(path, keys); err == nil || !strings.Contains(err.Error(), want) || usererr.Hint(err) == "" {
		t.Errorf("got %v, want an error with %q and a next step", err, want)
	}
}

func wantCase(t *testing.T, path string, keys Keys) {
	t.Helper()
	c, err := openCase(path, keys)
	if err != nil {
		t.Fatal(err)
	}
	if !Is(path) || !c.Redacted || c.State.Serial != 7 || c.Lock == nil || c.Plan != nil {
		t.Errorf("got %+v", c)
	}
}

func TestOpensAsWrittenRepackedOrUnpacked(t *testing.T) {
	path := written(t)
	wantCase(t, path, Keys{})

	repacked, dir := map[string]string{"./tftriage-bundle/._manifest.json": "Finder"}, t.TempDir()
	for name, content := range canary.Unpack(t, must(os.ReadFile(path))) {
		repacked["./"+name] = content
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	wantCase(t, saved(t, packed(repacked, &tar.Header{Name: "./", Typeflag: tar.TypeDir})), Keys{})
	wantCase(t, filepath.Join(dir, topFolder), Keys{})
}

func TestDamageIsNamed(t *testing.T) {
	const manifest = "tftriage-bundle/manifest.json"
	original := canary.Unpack(t, must(os.ReadFile(written(t))))
	edit := func(name, old, with string) func(map[string]string) {
		return func(f map[string]string) { f[name] = strings.Replace(f[name], old, with, 1) }
	}
	for want, damage := range map[string]func(map[string]string){
		"evidence/state.json was changed":  edit(statePath, "7", "8"),
		"evidence/state.json is truncated": edit(statePath, "}", ""),
		"evidence/state.json is missing":   func(f map[string]string) { delete(f, statePath) },
		"evidence/plan.json was added":     func(f map[string]string) { f["tftriage-bundle/evidence/plan.json"] = "{}" },
		"state.json is there twice":        func(f map[string]string) { f["./"+statePath] = f[statePath] },
		"manifest.json is missing":         func(f map[string]string) { delete(f, manifest) },
		"manifest.json cannot be read":     edit(manifest, "{", ""),
		"format version 2, which a newer":  func(f map[string]string) { f[manifest] = `{"format_version": 2, "files": "changed"}` },
		"it lists a path outside itself":   edit(manifest, "evidence/state", "../state"),
		"past the size limit":              edit(manifest, `"size": `, `"size": 9999999999`),
	} {
		files := maps.Clone(original)
		damage(files)
		wantRefusal(t, saved(t, packed(files)), Keys{}, want)
	}
}

func TestOpensOnceABrowserHasUnzippedIt(t *testing.T) {
	plain := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(written(t))))))))
	wantCase(t, saved(t, plain), Keys{})
	wantRefusal(t, saved(t, plain[:headSize+10]), Keys{}, "truncated")
}

func TestAFailedDownloadIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                         "it is empty",
		"\x1f":                     "truncated",
		"age-encry":                "truncated",
		zipMagic + "x":             "a zip archive",
		armourMagic + "-----":      "ASCII armour",
		"\n<!doctype html>Sign in": "a web page",
		"some words":               "not a tftriage bundle",
	} {
		path := filepath.Join(t.TempDir(), "inc.tar.gz")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil || !Is(path) {
			t.Fatalf("%q is not taken for a bundle: %v", content, err)
		}
		wantRefusal(t, path, Keys{}, want)
	}
	if Is(saved(t, []byte(zipMagic))) {
		t.Error("a zip of logs is taken for a bundle")
	}
}

func TestACorruptArchiveStillNamesTheChangedFile(t *testing.T) {
	files := canary.Unpack(t, must(os.ReadFile(written(t))))
	files[statePath] = strings.Replace(files[statePath], "7", "8", 1)
	data := packed(map[string]string{"manifest.json": files["tftriage-bundle/manifest.json"], statePath: files[statePath]})
	data[len(data)-5]++ // gzip's checksum
	wantRefusal(t, saved(t, data), Keys{}, "corrupt at its end; evidence/state.json was changed")
}

func TestOnlySmallFilesAreIndented(t *testing.T) {
	small, large := must(JSON([]string{"a"})), must(JSON(slices.Repeat([]string{"a"}, maxIndented)))
	if bytes.Count(small, []byte("\n")) != 3 || bytes.Count(large, []byte("\n")) != 1 {
		t.Errorf("got %q and %q…", small, large[:20])
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	data := must(os.ReadFile(written(t)))
	for size := 2; size < len(data); size++ {
		cut := io.NewSectionReader(bytes.NewReader(data), 0, int64(size))
		if _, err := read("b", archiveSource("b", cut)); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("%d of %d bytes: %v", size, len(data), err)
		}
	}
}

func TestHostileEntriesAreRefusedAtTheirHeader(t *testing.T) {
	good := canary.Unpack(t, must(os.ReadFile(written(t))))
	for _, test := range []struct {
		header tar.Header
		want   string
	}{
		{tar.Header{Name: "../x"}, "outside itself"},
		{tar.Header{Name: "/x"}, "outside itself"},
		{tar.Header{Name: "tftriage-bundle/a/../../../x"}, "outside itself"},
		{tar.Header{Name: `..\x`}, "outside itself"},
		{tar.Header{Name: "C:/x"}, "outside itself"},
		{tar.Header{Name: "x", Typeflag: tar.TypeSymlink, Linkname: "y"}, "a link"},
		{tar.Header{Name: "x", Typeflag: tar.TypeLink, Linkname: "y"}, "a link"},
		{tar.Header{Name: "x", Typeflag: tar.TypeFifo}, "not a plain file"},
		{tar.Header{Name: "x", Size: maxUnpacked + 1}, "size limit"},
		{tar.Header{Name: "x", Size: bombSize + 1}, "size limit"},
	} {
		wantRefusal(t, saved(t, packed(nil, &test.header)), Keys{}, test.want)
		wantRefusal(t, saved(t, packed(good, &test.header)), Keys{}, test.want)
	}
	wantRefusal(t, saved(t, []byte("{}")), Keys{}, "not a tftriage bundle")
}

func TestEncryption(t *testing.T) {
	passphrase := func(p string) func(string) (string, error) { return func(string) (string, error) { return p, nil } }
	native, other := must(age.GenerateX25519Identity()), saved(t, []byte(must(age.GenerateX25519Identity()).String()))
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public := saved(t, append([]byte("# on call\r\n"), ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(private.Public())))...))
	locked := saved(t, pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("open")))))

	path := written(t, must(Recipients([]string{native.Recipient().String(), public}))...)
	wantCase(t, path, Keys{IdentityFiles: []string{other, saved(t, []byte("\ufeff"+native.String()+"\r\n"))}})
	wantCase(t, path, Keys{IdentityFiles: []string{saved(t, pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, ""))))}})
	wantCase(t, path, Keys{IdentityFiles: []string{locked}, Passphrase: passphrase("open")})
	wantRefusal(t, path, Keys{IdentityFiles: []string{locked}, Passphrase: passphrase("shut")}, "passphrase")
	wantRefusal(t, path, Keys{}, "encrypted to a key")
	wantRefusal(t, path, Keys{IdentityFiles: []string{other}}, "not encrypted to")
	wantRefusal(t, path, Keys{IdentityFiles: []string{public}}, "not an age identity")
	wantRefusal(t, path, Keys{IdentityFiles: []string{native.String()}}, "in place of a file")
	data := must(os.ReadFile(path))
	wantRefusal(t, saved(t, data[:len(data)-9]), Keys{IdentityFiles: []string{saved(t, []byte(native.String()))}}, "truncated")

	scrypt := must(age.NewScryptRecipient("open"))
	scrypt.SetWorkFactor(2)
	path = written(t, scrypt)
	wantCase(t, path, Keys{Passphrase: passphrase("open")})
	wantRefusal(t, path, Keys{Passphrase: passphrase("shut")}, "passphrase is wrong")
	wantRefusal(t, path, Keys{}, "needs a passphrase")

	if _, err := Recipients([]string{native.String()}); err == nil || strings.Contains(err.Error(), native.String()) {
		t.Errorf("a private key as recipient: %v", err)
	}
}

func TestWriteIsWholeOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "b")
	secondReading := func(second io.Reader) []File {
		readers := []io.Reader{strings.NewReader("abc"), second}
		return []File{{Entry{Path: "f"}, func() (r io.ReadCloser, _ error) {
			r, readers = io.NopCloser(readers[0]), readers[1:]
			return r, nil
		}}}
	}
	for name, err := range map[string]error{
		"full and not encrypted": Write(path, &Manifest{Kind: Full}, nil, nil),
		"a file that changes":    Write(path, &Manifest{}, secondReading(strings.NewReader("abd")), nil),
		"a file that fails":      Write(path, &Manifest{}, secondReading(iotest.ErrReader(io.ErrClosedPipe)), nil),
	} {
		if err == nil {
			t.Errorf("%s was written", name)
		}
	}
	if left := must(os.ReadDir(filepath.Dir(path))); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	existing := saved(t, []byte("earlier"))
	if err := Write(existing, &Manifest{}, nil, nil); !errors.Is(err, fs.ErrExist) || string(must(os.ReadFile(existing))) != "earlier" {
		t.Errorf("writing over a file: %v", err)
	}
	if _, _, err := Evidence(&model.Case{}); err == nil {
		t.Error("a raw case passed as shareable evidence")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(written(f)))))))))
	f.Fuzz(func(t *testing.T, archive []byte) {
		var b bytes.Buffer
		zipped := must(gzip.NewWriterLevel(&b, gzip.NoCompression))
		_, _ = zipped.Write(archive)
		_ = zipped.Close()
		_, err := read("b", archiveSource("b", io.NewSectionReader(bytes.NewReader(b.Bytes()), 0, int64(b.Len()))))
		if err != nil && usererr.Hint(err) == "" {
			t.Errorf("no next step for: %v", err)
		}
	})
}

// openCase returns the case that a bundle holds.
func openCase(path string, keys Keys) (*model.Case, error) {
	b, err := Read(path, keys)
	if err != nil {
		return nil, err
	}
	return b.Case()
}
