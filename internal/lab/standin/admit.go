package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/time/rate"
)

// denial keeps an identity from a scope, from all scopes but some, or from a host's network.
type denial struct {
	who      Identity
	scope    string
	except   []string
	firewall bool
}

// Deny takes away who's access to a scope and all under it: ARM answers 403 whether or not the
// resource exists, and listings and Resource Graph leave it out with no sign. The scope may also be
// the URL of a vault, a storage account or the directory. Lift gives it back.
func (l *Lab) Deny(who Identity, scope string) {
	defer l.enter()()
	l.denials = append(l.denials, denial{who: who, scope: scope})
}

// Confine makes who a Reader of only these resource groups, until Lift.
func (l *Lab) Confine(who Identity, groups ...string) {
	defer l.enter()()
	l.denials = append(l.denials, denial{who: who, scope: "/subscriptions", except: groups})
}

// Block puts who outside the firewall of the vault or the storage account at a URL, until Lift.
func (l *Lab) Block(who Identity, url string) {
	defer l.enter()()
	l.denials = append(l.denials, denial{who: who, scope: url, firewall: true})
}

func (d denial) covers(who Identity, id string) bool {
	if d.except != nil && strings.Count(id, "/") == 2 {
		return false // a role inside a subscription shows the subscription itself
	}
	return d.who == who && within(id, d.scope) && !slices.ContainsFunc(d.except, func(scope string) bool { return within(id, scope) })
}

func (l *Lab) denied(who Identity, id string) bool {
	return slices.ContainsFunc(l.denials, func(d denial) bool { return d.covers(who, id) })
}

// scopeOf is what a caller needs a role on. Anyone with a role inside a subscription may list its groups and providers.
func (l *Lab) scopeOf(c *call) string {
	subscription := "/subscriptions/" + parseID(c.path).subscription
	if c.api != APIActivityLog {
		rest := strings.ToLower(strings.TrimPrefix(c.path, subscription))
		if c.path == "/subscriptions" || rest == "/resourcegroups" || within(rest, "/providers") && strings.Count(rest, "/") <= 2 {
			return ""
		}
		return c.path
	}
	switch filter, _ := parseLogFilter(c.query.Get("$filter"), l.now()); filter.only.field {
	case "resourcegroupname":
		return subscription + "/resourceGroups/" + filter.only.value
	case "resourceuri":
		return filter.only.value
	}
	return c.path
}

// admit makes the checks that come before any service sees a request.
func (l *Lab) admit(c *call) (refusal response, refused bool) {
	if c.fault.Kind == ExpireToken && c.tokenID != "" {
		l.revoked[c.tokenID] = true
	}
	refusal = c.fault.early(c)
	if refusal.status == 0 && c.api != APILogin && (c.api != APIVault || c.path != "/") {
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
	case c.api == APIVault && c.who == "":
		return failure(http.StatusUnauthorized, "Unauthorized", "AKV10000: Request is missing a Bearer or PoP token.").
			with("WWW-Authenticate", fmt.Sprintf(`Bearer authorization="%s/%s", resource="https://%s"`, l.URL(), Tenant, vaultSuffix))
	case c.who == "":
		return failure(http.StatusUnauthorized, "AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing or invalid.")
	case l.revoked[c.tokenID]:
		return expiredToken()
	case !l.acceptsAudience(c):
		return failure(http.StatusUnauthorized, "InvalidAuthenticationTokenAudience", "The access token has been obtained for wrong audience or resource '"+c.audience+"'.")
	case c.api == APIBlob, c.api == APIVault, c.api == APIDirectory:
		return l.authoriseHost(c)
	case c.query.Get("api-version") == "":
		return failure(http.StatusBadRequest, "MissingApiVersionParameter", "The api-version query parameter (?api-version=) is required for all requests.")
	case id.subscription != "" && !knownSubscription(id.subscription):
		return failure(http.StatusNotFound, "SubscriptionNotFound", fmt.Sprintf("The subscription '%s' could not be found.", id.subscription))
	case l.denied(c.who, l.scopeOf(c)), l.inMissingGroup(c):
		return forbidden(c)
	case l.conditions.Quotas && c.method == http.MethodGet && !l.bucket(string(c.who)+id.subscription, 25, 250).Allow():
		return throttled()
	}
	return response{}
}

func (l *Lab) acceptsAudience(c *call) bool {
	want := map[API][]string{
		APIBlob: {"https://storage.azure.com", "https://" + c.host}, APIVault: {"https://" + vaultSuffix}, APIDirectory: {DirectoryURL},
	}[c.api]
	if want == nil {
		// Older providers ask for the public cloud's audience, whatever the metadata says.
		want = []string{l.URL(), "https://management.azure.com", "https://management.core.windows.net"}
	}
	return c.audience == "" || slices.Contains(want, c.audience)
}

func (l *Lab) authoriseHost(c *call) response {
	i := slices.IndexFunc(l.denials, func(d denial) bool { return d.covers(c.who, "https://"+c.host+c.path) })
	switch {
	case i < 0:
		return response{}
	case !l.denials[i].firewall:
		return forbidden(c)
	case c.api == APIBlob:
		return failure(http.StatusForbidden, "AuthorizationFailure", "This request is not authorized to perform this operation.")
	}
	return vaultRefusal("ForbiddenByFirewall", "Client address is not authorized and caller is not a trusted service.")
}

func vaultRefusal(reason, message string) response {
	return response{status: http.StatusForbidden, body: Object{"error": Object{"code": "Forbidden", "message": message, "innererror": Object{"code": reason}}}}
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
	switch c.api {
	case APIBlob:
		return failure(http.StatusForbidden, "AuthorizationPermissionMismatch", "This request is not authorized to perform this operation using this permission.")
	case APIVault:
		return vaultRefusal("ForbiddenByRbac", "Caller is not authorized to perform action on resource.")
	case APIDirectory:
		return failure(http.StatusForbidden, "Authorization_RequestDenied", "Insufficient privileges to complete the operation.")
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
