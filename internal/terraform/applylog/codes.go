package applylog

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// azureCodes returns the error codes, outermost first, in the styles of autorest, go-azure-sdk, the storage API, azcore and
// Entra ID. tight is the same text as folded, but in its original case.
func azureCodes(tight, folded string) []string {
	found := map[int]string{}
	for _, style := range [...]struct{ before, after string }{
		{`code="`, `"`}, {`code:"`, `"`}, {`"code":"`, `"`}, {`status:"`, `"`}, {"witherror:", ":"}, {"odataerror:", ":"}, {")with", ":"},
		{"errorcode:", "-"}, {"errorcode=", ","}, {"<code>", "<"}, {"aadsts", ""},
	} {
		for at := 0; len(found) < 32; {
			i := strings.Index(folded[at:], style.before)
			if i < 0 {
				break
			}
			at += i + len(style.before)
			code := leading(tight[at:], func(c byte) bool { return c < 0x80 && c != '-' && (isNameByte(c) || c == '.') })
			if style.after == "" {
				code = "AADSTS" + leading(code, isDigit)
			}
			if (style.after == "" || strings.HasPrefix(tight[at+len(code):], style.after)) && isCode(code) {
				found[at] = code
			}
		}
	}
	var codes []string
	for _, at := range slices.Sorted(maps.Keys(found)) {
		codes = append(codes, strings.Clone(found[at]))
	}
	return codes
}

func isCode(s string) bool {
	switch s {
	case "", "error", "response", "body", "Unknown", "Failed", "Canceled", "Cancelled", "InProgress", "Running", "Succeeded", "AADSTS":
		return false
	}
	return len(s) < 100
}

func leading(s string, keep func(byte) bool) string {
	n := 0
	for n < len(s) && keep(s[n]) {
		n++
	}
	return s[:n]
}

func httpStatus(folded string) int {
	for _, before := range [...]string{"unexpectedstatus", "statuscode=", ".status=", "-response", "httpstatus", "statuscode:"} {
		_, rest, _ := strings.Cut(folded, before)
		if digits := leading(rest, isDigit); len(digits) >= 3 {
			status, _ := strconv.Atoi(digits[:3])
			return status
		}
	}
	return 0
}

// impliedStatus returns the status that autorest leaves out of a refusal: it
// prints "Status=<nil>" for a 409, and only the code and message for a 400.
func (r *report) impliedStatus() int {
	switch {
	case r.status != 0 || len(r.codes) == 0 || r.hasServerError() || !r.says("failuresendingrequest:statuscode=0"):
		return r.status
	case r.says("status=<nil>"):
		return 409
	case r.says("originalerror:code="):
		return 400
	}
	return 0
}

func (r *report) hasServerError() bool {
	return slices.ContainsFunc(r.codes, func(code string) bool {
		return strings.Contains(code, "Internal") || strings.Contains(code, "Timeout") || strings.Contains(code, "TimedOut") ||
			code == "ServiceUnavailable" || code == "BadGateway"
	})
}
