package incident

import (
	"path/filepath"
	"testing"

	"tftriage/internal/lab/bench/synthetic"
)

func BenchmarkWriteBundle(b *testing.B) {
	dir := b.TempDir()
	if err := (synthetic.Case{Resources: 5_000, Touched: 50}).Write(dir); err != nil {
		b.Fatal(err)
	}
	in, err := Open(dir, OpenOptions{})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := in.WriteBundle(filepath.Join(b.TempDir(), "bundle.tar.gz"), BundleOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}
