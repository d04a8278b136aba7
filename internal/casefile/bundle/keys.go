package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
)

const maxKeyFile = 1 << 20

// Keys opens full bundles. The zero value opens shareable ones.
type Keys struct {
	// IdentityFiles names age identity files and SSH private keys.
	IdentityFiles []string
	// Passphrase is asked only when a bundle, or an SSH key that fits it, needs
	// one. Its argument is the file to unlock.
	Passphrase func(file string) (string, error)
}

// Decrypt opens an age file, which errors call name. The content is decrypted as it is read.
func (k Keys) Decrypt(name string, file io.ReaderAt, size int64) (*io.SectionReader, error) {
	header, err := age.ExtractHeader(io.NewSectionReader(file, 0, size))
	if err != nil {
		return nil, usererr.New(askAgain, "%s is damaged: its encryption header is truncated or changed", name)
	}
	byPassphrase := bytes.Contains(header, []byte("\n-> scrypt "))
	identities, err := k.identities(name, byPassphrase)
	if err != nil {
		return nil, err
	}
	plain, plainSize, err := age.DecryptReaderAt(file, size, identities...)
	_, noMatch := errors.AsType[*age.NoIdentityMatchError](err)
	switch {
	case noMatch && byPassphrase:
		return nil, usererr.New("ask its sender for the passphrase", "cannot open %s: the passphrase is wrong", name)
	case noMatch:
		return nil, usererr.New("name another key with --key-file, or ask its sender to encrypt it to yours",
			"cannot open %s: it was not encrypted to %s", name, strings.Join(k.IdentityFiles, " or "))
	case err != nil && strings.Contains(err.Error(), "passphrase"): // age's errors about a locked SSH key have no type
		return nil, usererr.New("give the SSH key's passphrase at a terminal, or in TFTRIAGE_PASSPHRASE", "cannot open %s: %w", name, err)
	case err != nil && strings.Contains(err.Error(), "decrypt SSH key"):
		return nil, usererr.New("try again", "cannot open %s: the SSH key's passphrase is wrong", name)
	case err != nil:
		return nil, usererr.New(askAgain, "%s is damaged: it is truncated or changed", name)
	}
	return io.NewSectionReader(plain, 0, plainSize), nil
}

func (k Keys) identities(name string, byPassphrase bool) ([]age.Identity, error) {
	if byPassphrase {
		passphrase, err := k.ask(name)
		if err != nil {
			return nil, err
		}
		identity, err := age.NewScryptIdentity(passphrase)
		return []age.Identity{identity}, err
	}
	if len(k.IdentityFiles) == 0 {
		return nil, usererr.New("name your age identity or SSH private key with --key-file FILE, or in TFTRIAGE_KEY_FILE",
			"%s is encrypted to a key, and none was given", name)
	}
	var all []age.Identity
	for _, path := range k.IdentityFiles {
		identities, err := k.readIdentities(path)
		if err != nil {
			return nil, err
		}
		all = append(all, identities...)
	}
	return all, nil
}

func (k Keys) ask(file string) (string, error) {
	if k.Passphrase == nil {
		return "", usererr.New("set TFTRIAGE_PASSPHRASE, or run this at a terminal", "%s needs a passphrase", file)
	}
	return k.Passphrase(file)
}

func (k Keys) readIdentities(path string) ([]age.Identity, error) {
	text, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	// The parsers' errors are dropped, since they may quote the key.
	if !strings.HasPrefix(text, "-----BEGIN") {
		if identities, err := age.ParseIdentities(strings.NewReader(text)); err == nil {
			return identities, nil
		}
	} else if identity, err := agessh.ParseIdentity([]byte(text)); err == nil {
		return []age.Identity{identity}, nil
	} else if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		identity, err := agessh.NewEncryptedSSHIdentity(locked.PublicKey, []byte(text), func() ([]byte, error) {
			passphrase, err := k.ask(path)
			return []byte(passphrase), err
		})
		if err == nil {
			return []age.Identity{identity}, nil
		}
	}
	return nil, usererr.New("name the private key: a file from age-keygen, or an ed25519 or RSA key from ssh-keygen",
		"%s is not an age identity or an SSH private key", path)
}

func readKeyFile(path string) (string, error) {
	if strings.Contains(path, "AGE-SECRET-KEY-") || strings.Contains(path, "PRIVATE KEY-----") {
		return "", usererr.New("put the key in a file, and name the file", "a private key was given in place of a file's name")
	}
	f, err := os.Open(path)
	if err != nil {
		return "", usererr.New("check the path", "cannot read the key: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxKeyFile))
	if err != nil {
		return "", usererr.New("name a file", "cannot read the key: %w", err)
	}
	return strings.TrimSpace(strings.ReplaceAll(textio.Decode(data), "\r\n", "\n")) + "\n", nil
}

// Recipients reads public keys. Each argument is an age or SSH public key, or a
// file of them, one a line.
func Recipients(args []string) ([]age.Recipient, error) {
	const hint = "give a public key (age1…, ssh-ed25519 …, ssh-rsa …), or a file of them such as ~/.ssh/id_ed25519.pub"
	var all []age.Recipient
	for i, arg := range args {
		text, name := arg, fmt.Sprintf("recipient %d", i+1)
		if _, err := os.Stat(arg); err == nil {
			if text, err = readKeyFile(arg); err != nil {
				return nil, err
			}
			name = arg
		}
		before := len(all)
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			recipient, ok := parseRecipient(line)
			if !ok {
				return nil, usererr.New(hint, "%s is neither a public key nor a file of public keys", name)
			}
			all = append(all, recipient)
		}
		if len(all) == before {
			return nil, usererr.New(hint, "%s holds no key", name)
		}
	}
	return all, nil
}

func parseRecipient(line string) (age.Recipient, bool) {
	if recipients, err := age.ParseRecipients(strings.NewReader(line)); err == nil {
		return recipients[0], true
	}
	recipient, err := agessh.ParseRecipient(line)
	return recipient, err == nil
}
