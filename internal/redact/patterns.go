package redact

import (
	"regexp"
	"strings"
	"sync"
)

// The patterns are the second line of defence, for a secret that the case holds
// nowhere but in the text itself.
var patterns = sync.OnceValue(func() (p struct {
	secrets                                       []*regexp.Regexp
	assignment, provisioner, token, ids, harmless *regexp.Regexp
},
) {
	// The first group of each is the secret.
	for _, expr := range []string{
		`(-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$))`,
		`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`,
		`\b(?:Bearer|Basic|SharedKey) +([\w.~+/:-]*[0-9=][\w.~+/=:-]{7,}|[\w.~+/:-]{7,}[0-9=][\w.~+/=:-]*)`,
		`://[^\s/:@]*:([^\s/@]+)@`,
		`[?&](?i:sig|code|key|token|se?cret)=([^\s&"'<>\\]+)`,
		`(?:^|[^\w.~-])([\w.~-]{3}\dQ~[\w.~-]{31,34})`,
		`\b(gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AGE-SECRET-KEY-[A-Z0-9-]+)`,
	} {
		p.secrets = append(p.secrets, regexp.MustCompile(expr))
	}
	p.assignment = regexp.MustCompile(`^\\*["']?( *=>? *|: *| +)(?:\\+"(.*?)\\+"|"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s;,&"'<>]+))`)
	p.provisioner = regexp.MustCompile(`(?s)Error\s+running\s+command\s+'(.*)':\s+(?:exit\s+status\s+\d+|signal:\s+\w+)\.(?:\s+Output:\s*(.*))?|Error\s+running\s+command\s+'(.*)`)
	p.token = regexp.MustCompile(`[\w+/~%-]{6,}={0,2}`)
	p.ids = regexp.MustCompile(`(?i:/subscriptions/|/providers/Microsoft\.)[^\s"'?&=,;<>\\]+` +
		`|\b(?:module\.[\w-]+(?:\[[^\]\n]*\])?\.)*(?:data\.)?[a-z][a-z0-9]*_\w+\.[A-Za-z_][\w-]*(?:\[[^\]\n]*\])?` +
		`|https://[\w-]+\.(?:vault|managedhsm|blob|file|queue|table|dfs|azconfig)\.[^\s"'?&=,;<>\\]+`)
	p.harmless = regexp.MustCompile(`(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b` +
		`|\b\d{4}-?\d\d-?\d\dT[\d:.]+Z?|://[\w.:-]+|\b[a-z0-9.-]+\.(?:net|com|io|cn|us)\b` +
		`|(?:name|group|account|commit|object|serial|version|workspace)\\?"?:? +\\?["']?[\w.()-]+` +
		`|(?:^|[\s"'(=])(?:[a-z]:\\|~?/|\.\.?/)[\w.-]+[/\\][\w./\\-]*|[\w./-]+\.(?:tf|tfstate|tfvars|json|jsonl|log|go|gz|yaml)\b`)
	return p
})

// credentials finds what is a credential by its own shape.
func credentials(text string) []span {
	var found []span
	for _, re := range patterns().secrets {
		found = append(found, groups(re, text)...)
	}
	return found
}

// namedSecrets finds the values that are given to a secret-like name.
func namedSecrets(text string) []span {
	var found []span
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && (isAlnum(text[i]) || text[i] == '_' || text[i] == '-') {
			i++
		}
		if i-start < 3 || !isSecretName(plainName(text[start:i])) {
			continue
		}
		if value, ok := assigned(text, start, i); ok {
			found = append(found, value)
			i = max(i, value.end-1)
		}
	}
	return found
}

// assigned finds the value that follows the secret-like name text[start:end].
func assigned(text string, start, end int) (span, bool) {
	m := patterns().assignment.FindStringSubmatchIndex(text[end:min(len(text), end+4096)])
	if m == nil {
		return span{}, false
	}
	group := 2
	for m[2*group] < 0 {
		group++
	}
	value := span{end + m[2*group], end + m[2*group+1]}
	sign, bare, content := strings.TrimSpace(text[end+m[2]:end+m[3]]), group == 5, text[value.start:value.end]
	name := plainName(text[start:end])
	switch {
	case content == "" || isCommon(content) || isAzureID(content) || isDataPlaneID(content) || strings.HasPrefix(content, Hidden):
		return span{}, false
	case sign == "":
		// Errors say `Secret "db-password"` of a name, and `password "…"` of a value.
		return value, !bare && endsInAny(name, "password passphrase token") || bare && text[start] == '-' && content[0] != '-'
	case bare && sign == ":":
		// "acquiring a token: connection refused" is a sentence.
		return value, isDistinctive(content) && !strings.ContainsAny(content, ":(") && !madeOf(content, isLetter, "")
	}
	return value, !bare || !strings.HasPrefix(content, "var.") && content[0] != '('
}

// guesses finds what nothing vouches for in text that others wrote: a
// provisioner's command and output, and tokens that read as random.
func guesses(text string) (provisioner, opaque []span) {
	if strings.Contains(text, "running") {
		provisioner = groups(patterns().provisioner, text)
	}
	if !isOpaque(text) {
		return provisioner, nil
	}
	rest := []byte(text)
	for _, s := range append(matches(patterns().ids, text), matches(patterns().harmless, text)...) {
		for i := s.start; i < s.end; i++ {
			rest[i] = ' '
		}
	}
	blanked := string(rest)
	for _, s := range matches(patterns().token, blanked) {
		if token := blanked[s.start:s.end]; len(token) >= 10 && isOpaque(token) && !strings.HasPrefix(token, "AADSTS") {
			opaque = append(opaque, s)
		}
	}
	return provisioner, opaque
}

func matches(re *regexp.Regexp, text string) []span {
	var found []span
	for _, m := range re.FindAllStringIndex(text, -1) {
		found = append(found, span{m[0], m[1]})
	}
	return found
}

func groups(re *regexp.Regexp, text string) []span {
	var found []span
	for _, m := range re.FindAllStringSubmatchIndex(text, -1) {
		for i := 2; i < len(m); i += 2 {
			if m[i] < m[i+1] {
				found = append(found, span{m[i], m[i+1]})
			}
		}
	}
	return found
}
