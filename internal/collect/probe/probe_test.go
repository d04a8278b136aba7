package probe_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/collect/probe"
	"tftriage/internal/model"
)

func run(t *testing.T, text string) model.Signal {
	t.Helper()
	p, err := probe.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return p.Run(t.Context(), &http.Transport{DisableKeepAlives: true}, time.Minute)
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"https://example.com/health?a=b":                  " https://example.com/health",
		`module.a["x=y"].azurerm_lb.b=tcp://10.0.0.1:443`: `module.a["x=y"].azurerm_lb.b tcp://10.0.0.1:443`,
		"a.b=http://user:canary@example.com":              "a.b http://example.com",
		"tcp://example.com":                               "",
		"ftp://user:canary@example.com":                   "",
		"not an address=https://example.com":              "",
	} {
		p, err := probe.Parse(text)
		if err != nil && (want != "" || strings.Contains(err.Error(), "canary")) || err == nil && fmt.Sprint(p.Address, " ", p.Target()) != want {
			t.Errorf("%s gave %v, %v", text, p, err)
		}
	}
}

func TestAnHTTPProbeFailsOnlyOnEveryTry(t *testing.T) {
	t.Parallel()
	for failures, want := range map[int32]model.Status{0: model.Pass, 2: model.Pass, 3: model.Fail} {
		var tries atomic.Int32
		var correlation atomic.Value
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			correlation.Store(r.Header.Get("X-Correlation-Id"))
			if tries.Add(1) <= failures {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		s := run(t, server.URL+"/?key=canary")
		server.Close()
		if s.Status != want || s.CorrelationID == "" || s.CorrelationID != correlation.Load() || strings.Contains(fmt.Sprint(s), "canary") {
			t.Errorf("after %d failures: %+v", failures, s)
		}
	}
}

func TestATCPProbe(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	target := "tcp://" + server.Listener.Addr().String()
	open := run(t, target)
	server.Close()
	if closed := run(t, target); open.Status != model.Pass || closed.Status != model.Fail {
		t.Errorf("open: %+v; closed: %+v", open, closed)
	}
}

func TestAnAuthorityUnknownHereProvesNoImpact(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	if s := run(t, server.URL); s.Status != model.Unknown {
		t.Errorf("got %+v", s)
	}
}

func TestAProxysRefusalProvesNoImpact(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer proxy.Close()
	address := proxy.Listener.Addr().String()
	p, _ := probe.Parse("https://" + address)
	if s := p.Run(t.Context(), &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: address})}, time.Minute); s.Status != model.Unknown {
		t.Errorf("got %+v", s)
	}
}

func TestJudgeAMetric(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	tests := []struct {
		condition string
		values    []float64
		status    model.Status
		since     int
	}{
		{"Http5xx>10", nil, model.Unknown, 0},
		{"Http5xx>10", []float64{50, 50, 10, 0, 0}, model.Pass, 0},
		{"Http5xx>10", []float64{50, 0, 20, 30, 0}, model.Fail, 2},
		{"Percentage CPU > 10", []float64{0, 0, 0, 11}, model.Fail, 3},
		{"Availability<99.5", []float64{100, 90, 90}, model.Fail, 1},
	}
	for _, test := range tests {
		m, err := probe.ParseMetric("a.b=" + test.condition)
		if err != nil {
			t.Fatal(err)
		}
		var readings []armread.Reading
		for i, value := range test.values {
			readings = append(readings, armread.Reading{At: start.Add(time.Duration(i) * time.Minute), Value: value})
		}
		if s := m.Judge(readings, start.Add(5*time.Minute)); s.Status != test.status || s.Status == model.Fail && s.Since.Minute() != test.since {
			t.Errorf("%s on %v: %+v", test.condition, test.values, s)
		}
	}
}
