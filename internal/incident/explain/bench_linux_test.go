package explain

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var logMB = flag.Int("log-mb", 1000, "size in MB of the logs that BenchmarkPeakMemory generates")

// BenchmarkPeakMemory pipes logs of each shape into the real program, and fails
// if its resident memory ever reaches 100 MB.
func BenchmarkPeakMemory(b *testing.B) {
	const (
		at = "2030-04-05T06:07:08.1234567Z "
		id = "/subscriptions/00000000-1111-2222-3333-444444444444/resourceGroups/rg-shop/providers/Microsoft.Network/routeTables/rt-%[1]d"
	)
	binary := filepath.Join(b.TempDir(), "tftriage")
	if out, err := exec.Command("go", "build", "-o", binary, "tftriage/cmd/tftriage").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, shape := range []struct{ name, format string }{
		{"progress", at + "\x1b[0m\x1b[1mazurerm_subnet.a: Still creating... [%ds elapsed]\x1b[0m\x1b[0m\n"},
		{"debug", at + "[DEBUG] provider.terraform-provider-azurerm: GET https://arm.example.com" + id + "\n"},
		{"json", `{"@level":"info","@message":"azurerm_subnet.a: Still creating... [%ds elapsed]","@timestamp":"2030-04-05T06:07:08Z","type":"apply_progress"}` + "\n"},
		{"resources", "azurerm_route_table.r[%d]: Creating...\nazurerm_route_table.r[%[1]d]: Creation complete after 1s [id=" + id + "]\n"},
		{"in-flight", "azurerm_route_table.r[%d]: Creating...\n"},
		{"errors", "╷\n│ Error: creating \"" + id + "\": unexpected status 429 with error: TooManyRequests: Wait.\n│ \n│   with azurerm_route_table.r[%[1]d],\n╵\n"},
		{"retries", "azurerm_subnet.a: Creating...\n\nError: creating Subnet %d: context deadline exceeded\n\n  with azurerm_subnet.a,\n\n"},
		{"units", "06:07:08.123 STDERR [unit-%d] tofu: Error: " + strings.Repeat("long ", 5000) + "\n"},
		{"plans", "Terraform will perform the following actions:\n  # a_b.c%d will be created\n  + resource \"a_b\" \"c\" {\n      + name = \"x\"\n    }\n"},
		{"one-line", strings.Repeat("x", 1000) + "%d"},
	} {
		b.Run(shape.name, func(b *testing.B) {
			b.SetBytes(int64(*logMB) * 1e6)
			for b.Loop() {
				peak, seconds := measure(b, binary, shape.format)
				b.ReportMetric(seconds, "cpu-s")
				if b.ReportMetric(peak, "peak-MB"); peak >= 100 {
					b.Errorf("the peak was %.0f MB", peak)
				}
			}
		})
	}
}

func measure(b *testing.B, binary, format string) (peakMB, cpuSeconds float64) {
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		out := bufio.NewWriterSize(w, 1<<16)
		written, err := out.WriteString("azurerm_subnet.a: Creating...\n")
		for i, n := 0, 0; err == nil && written < *logMB*1e6; i++ {
			n, err = fmt.Fprintf(out, format, i)
			written += n
		}
		w.CloseWithError(out.Flush())
	}()
	var stderr strings.Builder
	cmd := exec.Command(binary, "explain", "-", "--json")
	cmd.Stdin, cmd.Stderr = r, &stderr
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %s", err, &stderr)
	}
	state := cmd.ProcessState
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6, (state.UserTime() + state.SystemTime()).Seconds()
}
