package standin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
)

// AzScript is a shell script that stands in for the az command, signed in as OnCall. It hands
// its arguments to the stand-in that HTTP_PROXY names.
const AzScript = `#!/bin/sh
for word do shift; set -- "$@" --data-urlencode "arg=$word"; done
out=$(curl -sS --noproxy '*' --fail-with-body -X POST "$@" "$HTTP_PROXY/az" 2>&1) || { echo "$out" >&2; exit 1; }
echo "$out"
`

func (l *Lab) serveAz(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	command, flags := parseAz(r.PostForm["arg"])
	result, err := l.az(command, flags)
	if err != nil {
		http.Error(w, "ERROR: "+err.Error(), http.StatusBadRequest)
		return
	}
	switch query := flags["query"]; {
	case query != "" && cmp.Or(flags["output"], flags["o"]) == "tsv":
		_, _ = io.WriteString(w, Text(result, query)) // of JMESPath, only a dotted path
	case result != nil:
		_, _ = w.Write(encode(result))
	}
}

// parseAz splits a command line into the command's words and its flags.
func parseAz(args []string) (command string, flags map[string]string) {
	var words []string
	flag, flags := "", map[string]string{}
	for _, arg := range args {
		switch {
		case strings.HasPrefix(arg, "-"):
			name, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			flag, flags[name] = name, value
		case flag == "":
			words = append(words, arg)
		default:
			flags[flag] = arg
		}
	}
	return strings.Join(words, " "), flags
}

func (l *Lab) az(command string, flags map[string]string) (Object, error) {
	name := cmp.Or(flags["name"], flags["n"])
	group := "/subscriptions/" + cmp.Or(flags["subscription"], Subscription) + "/resourceGroups/" + name
	if strings.HasPrefix(command, "resource ") && flags["ids"] != "" && !within(flags["ids"], "/subscriptions") {
		return nil, errors.New("argument --ids: invalid ResourceId value")
	}
	if strings.HasPrefix(command, "storage ") && flags["auth-mode"] == "login" && l.lacksDataRole(flags["account-name"]) {
		return nil, errors.New("you do not have the required permissions needed to perform this operation")
	}
	switch command {
	case "version":
		return Object{"azure-cli": "2.70.0", "extensions": Object{}}, nil
	case "account show":
		return Object{
			"id": Subscription, "tenantId": Tenant, "name": "lab", "environmentName": "LabCloud", "isDefault": true,
			"state": "Enabled", "user": Object{"name": string(OnCall), "type": "user"},
		}, nil
	case "account get-access-token":
		if flags["tenant"] != "" && l.Conditions().CloudShell {
			return nil, errors.New("tenant shouldn't be specified for Cloud Shell or managed identity account")
		}
		expiry := time.Now().Add(tokenLife)
		return Object{
			"accessToken": OnCall.tokenFor(cmp.Or(flags["resource"], flags["scope"])), "tokenType": "Bearer", "subscription": Subscription, "tenant": Tenant,
			"expiresOn": expiry.Format("2006-01-02 15:04:05.000000"), "expires_on": expiry.Unix(),
		}, nil
	case "resource show":
		return l.azShow(flags["ids"])
	case "group show":
		return l.azShow(group)
	case "rest":
		return l.azRest(flags)
	case "resource update":
		// With no --set, az puts the resource back as it read it, which makes Azure provision it again.
		return nil, l.Patch(OnCall, flags["ids"], "{}")
	case "resource delete":
		return nil, l.Delete(OnCall, flags["ids"])
	case "group delete":
		return nil, l.Delete(OnCall, group)
	case "keyvault recover", "keyvault purge":
		return nil, l.azDeletedVault(name, command == "keyvault purge")
	case "storage blob exists", "storage blob delete":
		return l.azBlob(flags["account-name"]+"/"+flags["container-name"]+"/"+name, command == "storage blob delete"), nil
	case "storage blob lease break":
		return nil, l.azBreakLease(flags)
	case "ad app credential delete":
		return l.Directory(OnCall, http.MethodPost, "/applications/"+flags["id"]+"/removePassword", fmt.Sprintf(`{"keyId":%q}`, flags["key-id"]))
	}
	return nil, fmt.Errorf("the lab's az does not imitate %q", command)
}

func (l *Lab) azShow(id string) (Object, error) {
	if o := l.Get(id); o != nil {
		return o, nil
	}
	return nil, errors.New("(ResourceNotFound) the resource was not found")
}

// azRest reads or deletes an object in ARM, whose host the URL leaves out.
func (l *Lab) azRest(flags map[string]string) (Object, error) {
	id, _, versioned := strings.Cut(flags["url"], "?api-version=")
	switch method := cmp.Or(flags["method"], "get"); {
	case !versioned:
		return nil, errors.New("(MissingApiVersionParameter) the api-version query parameter is required")
	case method == "get":
		return l.azShow(id)
	case method == "delete":
		return nil, l.Delete(OnCall, id)
	}
	return nil, errors.New("the lab's az rest imitates only get and delete")
}

func (l *Lab) azBlob(key string, remove bool) Object {
	defer l.enter()()
	if remove {
		delete(l.world.Blobs, key)
	}
	return Object{"exists": l.world.Blobs[key] != nil}
}

func (l *Lab) lacksDataRole(account string) bool {
	defer l.enter()()
	return l.denied(OnCall, "https://"+account+".blob."+storageSuffix)
}

func (l *Lab) azDeletedVault(name string, purge bool) error {
	defer l.enter()()
	r := l.softDeleted(name)
	if r == nil {
		return errors.New("no deleted vault was found with name " + name)
	}
	c := &call{who: OnCall, method: http.MethodPut, path: r.ID, correlation: uuid.NewString(), body: []byte(`{"properties":{"createMode":"recover"}}`)}
	if purge {
		return l.purgeVault(c, name).err()
	}
	return l.write(c).err()
}

func (l *Lab) azBreakLease(flags map[string]string) error {
	defer l.enter()()
	b := l.world.Blobs[flags["account-name"]+"/"+cmp.Or(flags["container-name"], flags["c"])+"/"+cmp.Or(flags["blob-name"], flags["b"])]
	if b == nil || b.LeaseID == "" {
		return errors.New("there is no such blob, or no lease on it")
	}
	b.LeaseID, b.Broken = "", true
	return nil
}
