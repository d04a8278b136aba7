package scratch

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"hash"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/base/environ"
	"tftriage/internal/terraform/source"
)

// maxIterations refuses a file whose key would take minutes to derive.
const maxIterations = 10_000_000

// DecryptPlan returns the saved plan inside an encrypted one, if a passphrase
// of the stack opens it. tofu can only print such a plan as JSON, which lacks
// the lineage, serial and workspace that it was made for.
func (c *Copy) DecryptPlan(encrypted []byte) (saved []byte, ok bool) {
	var envelope struct {
		Meta map[string][]byte `json:"meta"`
		Data []byte            `json:"encrypted_data"`
	}
	if json.Unmarshal(encrypted, &envelope) != nil {
		return nil, false
	}
	for _, passphrase := range c.passphrases() {
		for _, meta := range envelope.Meta {
			if saved, ok := open(envelope.Data, meta, passphrase); ok {
				return saved, true
			}
		}
	}
	return nil, false
}

// open undoes the pbkdf2 key provider and the aes_gcm method. A wrong key fails authentication.
func open(data, meta []byte, passphrase string) ([]byte, bool) {
	var derivation struct {
		Salt       []byte `json:"salt"`
		Iterations int    `json:"iterations"`
		Hash       string `json:"hash_function"`
		KeyLength  int    `json:"key_length"`
	}
	if json.Unmarshal(meta, &derivation) != nil || derivation.Iterations > maxIterations || derivation.KeyLength > 32 {
		return nil, false
	}
	newHash := map[string]func() hash.Hash{"sha256": sha256.New, "sha512": sha512.New}[derivation.Hash]
	if newHash == nil {
		return nil, false
	}
	key, err := pbkdf2.Key(newHash, passphrase, derivation.Salt, derivation.Iterations, derivation.KeyLength)
	if err != nil {
		return nil, false
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, false
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block) // the nonce leads the data
	if err != nil {
		return nil, false
	}
	plain, err := gcm.Open(nil, nil, data, nil)
	return plain, err == nil
}

func (c *Copy) passphrases() []string {
	var bodies []hcl.Body
	for _, block := range source.Encryption(c.dir) {
		bodies = append(bodies, block.Body)
	}
	if text := strings.TrimSpace(environ.Env(c.spec.Env).Get("TF_ENCRYPTION")); text != "" {
		body, _ := source.ParseText("TF_ENCRYPTION", text, strings.HasPrefix(text, "{")) // tofu reports a broken one
		bodies = append(bodies, body)
	}
	variables := c.plainVariables()
	var found []string
	for _, body := range bodies {
		for _, provider := range source.Blocks(body, hcl.BlockHeaderSchema{Type: "key_provider", LabelNames: []string{"type", "name"}}) {
			if passphrase := source.Evaluated(provider.Body, variables)["passphrase"]; passphrase != "" {
				found = append(found, passphrase)
			}
		}
	}
	return found
}

// plainVariables returns the root variables that are strings: a default, then
// the environment, then the files that load by themselves.
func (c *Copy) plainVariables() map[string]cty.Value {
	variables := map[string]cty.Value{}
	files, _ := os.ReadDir(c.dir) // the copy was just made
	for _, block := range source.Named(c.dir, "variable") {
		name := block.Labels[0]
		variables[name] = cty.StringVal(source.Literals(block.Body)["default"])
		if value := environ.Env(c.spec.Env).Get("TF_VAR_" + name); value != "" {
			variables[name] = cty.StringVal(value)
		}
	}
	for _, pattern := range []string{"terraform.tfvars*", "*.auto.tfvars*"} {
		for _, file := range files {
			if ok, _ := filepath.Match(pattern, file.Name()); ok && source.IsVariables(file.Name()) {
				for name, value := range source.Literals(source.Body(filepath.Join(c.dir, file.Name()))) {
					variables[name] = cty.StringVal(value)
				}
			}
		}
	}
	return variables
}
