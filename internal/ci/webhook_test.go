package ci_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"tftriage/internal/ci"
)

func TestPost(t *testing.T) {
	bodies := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bodies <- string(body); r.URL.Path != "/s3cret" {
			http.Redirect(w, r, "/s3cret", http.StatusFound)
		}
	}))
	post := func(path string) error {
		hook, err := ci.ParseHook(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		return hook.Post(t.Context(), nil, "two\nlines", "drift")
	}
	if err := post("/s3cret"); err != nil || <-bodies != `{"status":"drift","text":"two\nlines"}` {
		t.Errorf("the message did not arrive: %v", err)
	}
	redirected := post("/moved/s3cret")
	server.Close()
	_, malformed := ci.ParseHook("hooks/s3cret")
	for _, err := range []error{redirected, post("/s3cret"), malformed} {
		if err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("want an error without the path, got %v", err)
		}
	}
}
