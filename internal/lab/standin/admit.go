package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/time/rate"
)

type denial struct {
	who   Identity
	scope string
}

// Deny takes away who's access to a scope and all under it: ARM answers 403 whether or not the
// resource exists, and listings and Resource Graph leave it out with no sign. Lift gives it back.
func (l *Lab) Deny(who Identity, scope string) {
	defer l.enter()()
	l.denials = append(l.denials, denial{who, scope})
}

func (l *Lab) denied(who Identity, id string) bool {
	return slices.ContainsFunc(l.denials, func(d denial) bool { return d.who == who && within(id, d.scope) })
}

// admit makes the checks that come before any service sees a request.
func (l *Lab) admit(c *call) (refusal response, refused bool) {
	if c.fault.Kind == ExpireToken && c.tokenID != "" {
		l.revoked[c.tokenID] = true
	}
	refusal = c.fault.early(c)
	if refusal.status == 0 && c.api != APILogin && c.api != APIVault {
		refusal = l.authorise(c)
	}
	if !refusal.failed() {
		return response{}, false
	}
	body, _ := refusal.body.(Object)
	code, message := Text(body, "error.code"), Text(body, "error.message")
	switch c.api {
	case APIBlob:
		translated := storageError(refusal.status, code, message)
		for name, value := range refusal.header {
			translated = translated.with(name, value)
		}
		return translated, true
	case APILogin:
		refusal.body = loginError(refusal.status, code, message).body
	}
	return refusal, true
}

func (l *Lab) authorise(c *call) response {
	id := parseID(c.path)
	switch {
	case c.who == "":
		return failure(http.StatusUnauthorized, "AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing or invalid.")
	case l.revoked[c.tokenID]:
		return expiredToken()
	case c.api == APIBlob:
		return response{}
	case c.query.Get("api-version") == "":
		return failure(http.StatusBadRequest, "MissingApiVersionParameter", "The api-version query parameter (?api-version=) is required for all requests.")
	case id.subscription != "" && !knownSubscription(id.subscription):
		return failure(http.StatusNotFound, "SubscriptionNotFound", fmt.Sprintf("The subscription '%s' could not be found.", id.subscription))
	case l.denied(c.who, c.path):
		return forbidden(c)
	case l.conditions.Quotas && c.method == http.MethodGet && !l.bucket(string(c.who)+id.subscription, 25, 250).Allow():
		return throttled()
	}
	return response{}
}

func (l *Lab) bucket(name string, perSecond rate.Limit, size int) *rate.Limiter {
	if l.buckets[name] == nil {
		l.buckets[name] = rate.NewLimiter(perSecond, size)
	}
	return l.buckets[name]
}

func verbOf(method string) string {
	switch method {
	case http.MethodPut, http.MethodPatch:
		return "write"
	case http.MethodDelete:
		return "delete"
	}
	return "read"
}

func forbidden(c *call) response {
	if c.api == APIBlob {
		return failure(http.StatusForbidden, "AuthorizationPermissionMismatch", "This request is not authorized to perform this operation using this permission.")
	}
	action := parseID(c.path).action(verbOf(c.method))
	if c.api == APIActivityLog {
		action = "Microsoft.Insights/eventtypes/values/read"
	}
	return failure(http.StatusForbidden, "AuthorizationFailed", fmt.Sprintf(
		"The client '%s' with object id '%s' does not have authorization to perform action '%s' over scope '%s' or the scope is invalid. If access was recently granted, please refresh your credentials.",
		c.who.appID(), c.who.ObjectID(), action, strings.TrimSuffix(c.path, "/")))
}

func expiredToken() response {
	return failure(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The access token expiry UTC time is earlier than current UTC time.")
}

func throttled() response {
	return failure(http.StatusTooManyRequests, "SubscriptionRequestsThrottled", "Number of 'read' requests exceeded. Please try again after '1' seconds.").
		with("Retry-After", "1")
}
