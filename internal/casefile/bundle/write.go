package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"time"

	"filippo.io/age"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
)

// File is a file to put in a bundle. Write fills in its size and digest.
type File struct {
	Entry
	open func() (io.ReadCloser, error)
}

// Bytes returns a File that holds data.
func Bytes(path, source string, at time.Time, data []byte) File {
	return File{Entry{Path: path, Source: source, At: at}, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

func (f File) copyTo(w io.Writer) (size int64, sum string, err error) {
	content, err := f.open()
	if err != nil {
		return 0, "", err
	}
	defer content.Close()
	return digest(w, content)
}

// Write makes a new bundle at path, whole or not at all, and completes the
// manifest. With recipients it is encrypted, as a full bundle must be.
func Write(path string, m *Manifest, files []File, recipients []age.Recipient) error {
	if m.Kind == Full && len(recipients) == 0 {
		return errors.New("a full bundle is only ever written encrypted")
	}
	m.Format, m.FormatVersion, m.Files = formatName, FormatVersion, nil
	var total int64
	for i := range files {
		f := &files[i]
		var err error
		if f.Size, f.SHA256, err = f.copyTo(io.Discard); err != nil {
			return err
		}
		if f.At.IsZero() {
			f.At = m.CreatedAt
		}
		m.Files, total = append(m.Files, f.Entry), total+f.Size
	}
	if total > maxUnpacked-maxManifest || len(files) >= maxEntries {
		return usererr.New("move what is not evidence out of the case",
			"the bundle would be past the limit of %d GiB in %d files", maxUnpacked>>30, maxEntries)
	}
	return safefile.Create(path, 0o600, func(w io.Writer) error {
		if len(recipients) == 0 {
			return pack(w, m, files)
		}
		sealed, err := age.Encrypt(w, recipients...)
		if err != nil {
			return usererr.New("use recipients of one kind", "cannot encrypt the bundle: %w", err)
		}
		if err := pack(sealed, m, files); err != nil {
			return err
		}
		return sealed.Close()
	})
}

func pack(w io.Writer, m *Manifest, files []File) error {
	listing, err := JSON(m)
	if err != nil {
		return err
	}
	manifest := Bytes(manifestFile, "", m.CreatedAt, listing)
	manifest.Size, manifest.SHA256, _ = manifest.copyTo(io.Discard) // it is in memory

	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, f := range append([]File{manifest}, files...) {
		header := &tar.Header{Name: topFolder + "/" + f.Path, Size: f.Size, Mode: 0o600, ModTime: m.CreatedAt}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, sum, err := f.copyTo(archive); errors.Is(err, tar.ErrWriteTooLong) || err == nil && sum != f.SHA256 {
			return usererr.New("wait for whatever is writing to the case, and try again", "%s changed while it was being packed", f.Path)
		} else if err != nil {
			return fmt.Errorf("packing %s: %w", f.Path, err)
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}
