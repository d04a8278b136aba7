package ci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

const hookTimeout = 20 * time.Second

// Hook is a checked URL.
type Hook struct{ url *url.URL }

// ParseHook checks a webhook's URL.
func ParseHook(text string) (*Hook, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, usererr.New("give the webhook's full address, starting with https://", "the webhook is not a URL")
	}
	return &Hook{u}, nil
}

// Post sends {"text": …, "status": …}, which chat services show as a message.
func (h *Hook) Post(ctx context.Context, env environ.Env, text, status string) error {
	if err := h.post(ctx, env, map[string]string{"text": text, "status": status}); err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return usererr.New("check the webhook's URL; the report that was printed is complete", "posting to the webhook at %s: %w", h.url.Host, err)
	}
	return nil
}

func (h *Hook) post(ctx context.Context, env environ.Env, message map[string]string) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	transport, err := env.Transport()
	if err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the POST into a GET, and seem to succeed.
	client := http.Client{Transport: transport, Timeout: hookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the server answered with status %d", response.StatusCode)
	}
	return nil
}
