package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// secret is a secret, a key or a certificate in a Key Vault.
type secret struct {
	// Versions is oldest first.
	Versions []*secretVersion
	// Rotation is a key's rotation policy.
	Rotation Object
	// Deleted is set while the object waits to be recovered or purged.
	Deleted time.Time
}

type secretVersion struct {
	Name string
	Stamp
	Body Object
}

// VaultURL is where a vault's data plane is. It is also the scope that Deny and Block take.
func VaultURL(name string) string { return "https://" + name + "." + vaultSuffix }

// PutSecret adds a version to the object at a URL such as VaultURL("kv")+"/secrets/a", and returns its ID.
func (l *Lab) PutSecret(who Identity, url, value string) string {
	defer l.enter()()
	return url + "/" + l.addVersion(who, url, Object{"value": value}).Name
}

// DeleteSecret soft-deletes the object at a URL.
func (l *Lab) DeleteSecret(url string) {
	defer l.enter()()
	l.world.Secrets[url].Deleted = l.now()
}

// SecretVersions counts the versions of the object at a URL.
func (l *Lab) SecretVersions(url string) int {
	defer l.enter()()
	return len(cmp.Or(l.world.Secrets[url], &secret{}).Versions)
}

func (l *Lab) addVersion(who Identity, url string, body Object) *secretVersion {
	s := cmp.Or(l.world.Secrets[url], &secret{})
	v := &secretVersion{Name: strings.ReplaceAll(uuid.NewString(), "-", ""), Stamp: Stamp{By: who, At: l.now()}, Body: body}
	s.Versions, l.world.Secrets[url] = append(s.Versions, v), s
	return v
}

// vault serves Key Vault's data plane.
func (l *Lab) vault(c *call) response {
	parts := append(strings.Split(strings.Trim(c.path, "/"), "/"), "", "")
	collection, inBin := strings.CutPrefix(parts[0], "deleted")
	base := "https://" + c.host + "/" + collection
	url, noun := base+"/"+parts[1], strings.TrimSuffix(collection, "s")
	s := l.world.Secrets[url]
	switch {
	case c.path == "/":
		return ok(Object{})
	case !slices.Contains([]string{"secrets", "keys", "certificates"}, collection):
		return failure(http.StatusNotFound, "NotFound", "Not found.")
	case parts[1] == "":
		return l.listSecrets(c, base, inBin)
	case parts[2] == "versions" && (s == nil || !s.Deleted.IsZero()):
		return ok(Object{"value": []Object{}, "nextLink": nil})
	case !inBin && (c.method == http.MethodPut && parts[2] == "" || parts[2] == "create"):
		return l.createSecret(c, url, s)
	case s == nil || s.Deleted.IsZero() == inBin:
		return failure(http.StatusNotFound, strings.ToUpper(noun[:1])+noun[1:]+"NotFound", fmt.Sprintf("A %s with (name/id) %s was not found in this key vault.", noun, parts[1]))
	}
	return l.useSecret(c, url, s, parts[2])
}

func (l *Lab) createSecret(c *call, url string, s *secret) response {
	var body Object
	switch {
	case s != nil && !s.Deleted.IsZero():
		return failure(http.StatusConflict, "Conflict", "The object is currently in a deleted but recoverable state, and its name cannot be reused; in this state, it can only be recovered or purged.")
	case json.Unmarshal(c.body, &body) != nil || body == nil:
		return failure(http.StatusBadRequest, "BadParameter", "The request body is not valid.")
	}
	return ok(l.addVersion(c.who, url, body).whole(url))
}

// useSecret answers a request about an object that exists. last is what follows its name in the path.
func (l *Lab) useSecret(c *call, url string, s *secret, last string) response {
	version := s.Versions[len(s.Versions)-1]
	if i := slices.IndexFunc(s.Versions, func(v *secretVersion) bool { return v.Name == last }); i >= 0 {
		version = s.Versions[i]
	}
	var body Object
	_ = json.Unmarshal(c.body, &body) // most of these requests have none
	switch {
	case last == "versions":
		// Key Vault lists versions by name, which is random.
		byName := slices.SortedFunc(slices.Values(s.Versions), func(a, b *secretVersion) int { return strings.Compare(a.Name, b.Name) })
		return hostPage(l, c, byName, 25, "nextLink", func(v *secretVersion) Object { return v.item(url + "/" + v.Name) })
	case last == "rotationpolicy":
		if body != nil {
			s.Rotation = body
		}
		policy := Object{"lifetimeActions": []any{}}
		maps.Copy(policy, s.Rotation)
		return ok(policy)
	case last == "recover":
		s.Deleted = time.Time{}
	case c.method == http.MethodDelete && !s.Deleted.IsZero():
		delete(l.world.Secrets, url)
		return response{status: http.StatusNoContent}
	case c.method == http.MethodDelete:
		s.Deleted = l.now()
	case c.method == http.MethodPatch:
		maps.Copy(version.Body, body)
	}
	return ok(version.whole(url))
}

func (l *Lab) listSecrets(c *call, base string, deleted bool) response {
	urls := slices.DeleteFunc(slices.Sorted(maps.Keys(l.world.Secrets)), func(url string) bool {
		return !within(url, base) || l.world.Secrets[url].Deleted.IsZero() == deleted
	})
	return hostPage(l, c, urls, 25, "nextLink", func(url string) Object {
		s := l.world.Secrets[url]
		item := s.Versions[len(s.Versions)-1].item(url)
		if deleted {
			item["deletedDate"] = s.Deleted.Unix()
		}
		return item
	})
}

// item is a version as a listing shows it: with no value.
func (v *secretVersion) item(id string) Object {
	attributes := Object{"enabled": true, "created": v.At.Unix(), "updated": v.At.Unix(), "recoveryLevel": "Recoverable+Purgeable"}
	if strings.Contains(id, "/keys/") {
		return Object{"kid": id, "attributes": attributes}
	}
	return Object{"id": id, "attributes": attributes}
}

// whole is a version as a GET returns it.
func (v *secretVersion) whole(url string) Object {
	o := deepCopy(v.Body)
	fillIn(o, v.item(url+"/"+v.Name))
	if o["kid"] != nil {
		// The modulus is no real key's, but it has the size of one.
		o["key"] = Object{"kid": o["kid"], "kty": o["kty"], "key_ops": o["key_ops"], "e": "AQAB", "n": strings.Repeat("x", 341) + "w"}
	}
	return o
}

// hostPage is page for a service with a host of its own, which names its next link as it likes.
func hostPage[T any](l *Lab, c *call, items []T, size int, nextKey string, render func(T) Object) response {
	answer := page(l, c, items, size, render)
	body, _ := answer.body.(Object)
	if next := Text(body, "nextLink"); next != "" {
		delete(body, "nextLink")
		body[nextKey] = "https://" + c.host + ":443" + strings.TrimPrefix(next, l.URL())
	}
	return answer
}
