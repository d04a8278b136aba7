package redact

import (
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// mayBeInAName reports whether an object makes a value that people put in names, and whose ID gives that value away.
func mayBeInAName(address model.Address) bool {
	return !address.IsData() && slices.Contains([]string{"random_id", "random_string", "random_integer", "random_uuid"}, address.Type())
}

// RandomInName reports whether the ID of a random_id, random_string, random_integer
// or random_uuid is part of a resource's name or Azure ID. Only then is it shown.
func RandomInName(address model.Address, id, name string) bool {
	return containsAny(strings.ToLower(name), spellings(address, id))
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// spellings returns, in lower case, the forms in which a name may hold the whole of a random value.
func spellings(address model.Address, id string) []string {
	if id == "" || !mayBeInAName(address) {
		return nil
	}
	forms := []string{strings.ToLower(id)}
	if raw, err := base64.RawURLEncoding.DecodeString(id); err == nil && address.Type() == "random_id" {
		forms = append(forms, hex.EncodeToString(raw), new(big.Int).SetBytes(raw).String())
	} else if isGUID(id) {
		forms = append(forms, strings.ReplaceAll(forms[0], "-", ""))
	}
	return forms
}

// publicRandoms returns the IDs of the random values that the run made,
// and that are already public as part of an Azure ID in the case.
func publicRandoms(c *model.Case) map[string]bool {
	if c == nil || c.Log == nil {
		return nil
	}
	candidates, found := map[string][]string{}, map[string]bool{}
	for _, op := range c.Log.Operations {
		if forms := spellings(op.Address, op.ID); forms != nil {
			candidates[op.ID] = forms
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	walk(&walker{text: func(r rule, s string) string {
		if (r == identifier || r == objectID) && len(candidates) > 0 && isAzureID(s) {
			lower := strings.ToLower(s)
			for id, forms := range candidates {
				if containsAny(lower, forms) {
					found[id] = true
					delete(candidates, id)
				}
			}
		}
		return s
	}}, c)
	return found
}

// showsRandom reports whether the ID or import ID of a random value may be shown.
// An import ID adds settings: PREFIX,ID for random_id, and ID,MIN,MAX for random_integer.
func (m *Masker) showsRandom(address model.Address, id string) bool {
	if !mayBeInAName(address) {
		return false
	}
	if address.Type() == "random_id" {
		id = id[strings.LastIndexByte(id, ',')+1:]
	} else if address.Type() == "random_integer" {
		id, _, _ = strings.Cut(id, ",")
	}
	return m.randoms()[id]
}

// hidesImport reports whether an import's ID is a generated value that may be a secret.
func (m *Masker) hidesImport(i *model.Import) bool {
	return generatesSecrets(i.To) && !m.showsRandom(i.To, i.ID)
}
