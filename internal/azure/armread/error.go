package armread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Error is Azure's refusal of a request.
type Error struct {
	Status int
	Code   string
	// Reason is the inner error's code, which Key Vault uses to tell a firewall from a missing role.
	Reason string
	// message may quote a request, so it is searched and never shown.
	message string
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("Azure answered %d %s", e.Status, cmp.Or(e.Code, http.StatusText(e.Status))))
}

// Hint returns the next step.
func (e *Error) Hint() string {
	switch {
	case e.Code == "SubscriptionNotFound" || e.Code == "InvalidSubscriptionId" || e.Code == "InvalidAuthenticationTokenTenant":
		return "check ARM_SUBSCRIPTION_ID, ARM_TENANT_ID and ARM_ENVIRONMENT, then collect again"
	case e.Status == http.StatusUnauthorized:
		return "sign in again (`az login`, or new ARM_* credentials), then collect again"
	case e.Status == http.StatusForbidden:
		return "get the Reader role on the stack's resource groups, then collect again"
	case e.Status == http.StatusTooManyRequests:
		return "Azure is throttling this identity: wait a few minutes, then collect again"
	}
	return "collect again in a minute"
}

// ErrNoAnswer means that the time for a request ran out.
var ErrNoAnswer = usererr.New("collect again, with a longer --timeout if Azure is slow", "Azure did not answer in time")

// Explain turns an SDK's error into one line with a next step. The SDK's own
// text holds whole bodies and URLs, which may carry a signature.
func Explain(err error) error {
	if failed, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return Refusal(failed.RawResponse)
	}
	switch {
	case err == nil, usererr.Hint(err) != "", errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return ErrNoAnswer
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return usererr.New("check the network, the proxy and any firewall, then collect again", "%w", err)
}

// Refusal reads an answer that is an error.
func Refusal(resp *http.Response) *Error {
	data, _ := runtime.Payload(resp) // the status alone will do
	body := model.Value(data)
	if inner := body.Get("error"); inner.IsObject() {
		body = inner
	}
	return &Error{
		Status:  resp.StatusCode,
		Code:    cmp.Or(body.Get("code").Text(), body.Get("Code").Text(), resp.Header.Get("X-Ms-Error-Code")),
		Reason:  body.At("innererror.code").Text(),
		message: cmp.Or(body.Get("message").Text(), body.Get("Message").Text()),
	}
}

// Status returns the HTTP status and the code of a refusal; 0 for any other error.
func Status(err error) (status int, code string) {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Status, refused.Code
	}
	return 0, ""
}
