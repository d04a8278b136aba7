//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tftriage/internal/lab/canary"
)

const pageMarkup = `</code></pre></title><img src=/seen-image><script>fetch('/seen-script')</script>`

// pageProbe reports what the browser made of the page.
const pageProbe = `<script id="probe">
const text = selector => [...document.querySelectorAll(selector)].map(e => e.textContent).join("\n");
document.body.textContent = JSON.stringify({
  Verdict: text("#verdict"), Title: document.title, Matrix: text("#matrix"), Timeline: text("#timeline"),
  Active: document.querySelectorAll("img, script:not(#probe), iframe").length,
  Bars: [...document.querySelectorAll(".track .bar")].filter(e => e.offsetWidth > 0).length,
  Overflows: document.documentElement.scrollWidth > innerWidth, Background: getComputedStyle(document.body).backgroundColor,
});
</script>`

type pageView struct {
	Verdict, Title, Matrix, Timeline, Background string
	Active, Bars                                 int
	Overflows                                    bool
	requests                                     []string
}

// browse opens a page in Chromium without its Content-Security-Policy, which would hide a failure to escape.
func browse(t *testing.T, page string, flags ...string) (view pageView) {
	t.Helper()
	page = regexp.MustCompile(`<meta http-equiv[^>]*>`).ReplaceAllString(page, "") + pageProbe
	var mu sync.Mutex
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, r.URL.Path)
		_, _ = io.WriteString(w, page)
	}))
	defer server.Close()

	// Chromium's helpers may outlive it and write here, which t.TempDir would count as a failure.
	profile, err := os.MkdirTemp("", "tftriage-browser-")
	must(t, err)
	defer os.RemoveAll(profile)
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+profile, "--dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, tool(t, "chromium"), append(flags, server.URL)...).Output()
	must(t, err)
	_, body, _ := strings.Cut(string(dom), "<body>")
	must(t, json.NewDecoder(strings.NewReader(html.UnescapeString(body))).Decode(&view))
	mu.Lock()
	defer mu.Unlock()
	view.requests = requests
	return view
}

// pageWithMarkup returns the page of a bundle that has markup in its incident's name, an address, a tag and an error.
func pageWithMarkup(t *testing.T) string {
	t.Helper()
	dir, packed := filepath.Join(t.TempDir(), "case"), filepath.Join(t.TempDir(), "b.tar.gz")
	must(t, os.CopyFS(dir, os.DirFS("../../cli/testdata/canaries")))
	const network = "azurerm_virtual_network.main"
	for name, replacer := range map[string]*strings.Replacer{
		"context.yaml": strings.NewReplacer("INC-7", `"INC-7 `+pageMarkup+`"`),
		"apply.log":    strings.NewReplacer(network, network+`["`+pageMarkup+`"]`, "No reply", "No reply <b>at all</b>"),
		"plan.json":    strings.NewReplacer(network+`"`, network+`[\"`+pageMarkup+`\"]", "index": "`+pageMarkup+`"`, "canary-new-tag", "<img src=/seen-tag>", `"note"`, `"<img src=/seen-key>"`),
	} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(replacer.Replace(string(data))), 0o600))
	}
	if out, err := exec.Command(product(t), "bundle", dir, "-o", packed).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	data, err := os.ReadFile(packed)
	must(t, err)
	return canary.Unpack(t, data)["tftriage-bundle/report.html"]
}

func TestBundlePageInABrowser(t *testing.T) {
	t.Parallel()
	page := pageWithMarkup(t)
	light := browse(t, page, "--window-size=1280,900")
	dark := browse(t, page, "--window-size=500,900", "--blink-settings=preferredColorScheme=0")
	for _, view := range []pageView{light, dark} {
		if view.Active > 0 || !slices.Equal(view.requests, []string{"/"}) {
			t.Errorf("markup came alive: %d elements, requests %v", view.Active, view.requests)
		}
		if view.Verdict != "import" || view.Bars != 2 || view.Overflows {
			t.Errorf("verdict %q, %d bars, overflows: %v", view.Verdict, view.Bars, view.Overflows)
		}
		for _, text := range []string{view.Title, view.Matrix, view.Timeline} {
			if !strings.Contains(text, pageMarkup) {
				t.Errorf("the markup is not shown as text in %q", text)
			}
		}
		if !strings.Contains(view.Matrix, "<b>at all</b>") {
			t.Errorf("the error is not shown as text in %q", view.Matrix)
		}
	}
	if light.Background == dark.Background {
		t.Errorf("light and dark both have the background %s", dark.Background)
	}
	if control := browse(t, page+pageMarkup); control.Active == 0 {
		t.Error("the probe does not notice markup that is alive")
	}
}
