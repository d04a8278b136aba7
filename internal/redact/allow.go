package redact

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// A standing says whether a value may be shown. Each place that holds the value gives it a standing, and the highest wins. So
// a value is either clear everywhere or hidden everywhere.
type standing uint8

const (
	unseen standing = iota
	// unlisted: in no place that the allow-list keeps. It may be an unmarked secret.
	unlisted
	// harmless: fit to show where it differs, such as a SKU, but of no use to the analysis.
	harmless
	// allowed: in a place that the analysis reads.
	allowed
	// declared: marked sensitive, named like a secret, or a credential.
	declared
	// public: an ID, or part of one. A sensitive variable often holds a
	// subscription or a name, and no advice can be given without them.
	public
)

func (s standing) secret() bool { return s == unlisted || s == declared }

func (s standing) shown() bool { return s != unseen && !s.secret() }

// plainName spells Terraform's, ARM's and the environment's names alike.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func endsInAny(name, suffixes string) bool {
	for suffix := range strings.SplitSeq(suffixes, " ") {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

func holdsAny(name, parts string) bool {
	for part := range strings.SplitSeq(parts, " ") {
		if strings.Contains(name, part) {
			return true
		}
	}
	return false
}

const (
	secretWords    = "password passwd passphrase secret token credential connectionstring connstr privatekey apikey accesskey"
	secretEndings  = "key keys sas sig pwd pfx signature authorization customdata userdata protectedsettings kubeconfig kubeconfigraw"
	aboutASecret   = "id ids name names type uri url path file enabled permissions version days hours date source partitionkey rowkey publickey"
	userNamedMaps  = "tags settings variables parameters parametervalues metadata labels annotations headers triggers triggersreplace keepers env environment configs customproperties additionalproperties"
	userValues     = "input output result data content contents value values"
	enumerations   = "location locations region kind type types sku skuname tier size family version mode state status protocol protocols access direction action method caching option zone zones permissions serviceendpoints networkpolicies redundancy offer publisher licence license plugin edition collation charset bypass addressprefix addressprefixes accesspolicy"
	numberedPlaces = "port ports range ranges priority capacity count days gb zone zones"
	// commonWords are never secret. They appear in many tags, settings and errors.
	commonWords = " true false null none default enabled disabled succeeded failed standard premium basic allow deny string number object " +
		"terraform opentofu terragrunt azurerm azure microsoft production staging development linux windows "
)

// A place is what an attribute's name says about its value.
type place struct {
	secret, userNamed, userValue, enumeration, numbered, id, principal bool
}

func isSecretName(plain string) bool {
	return (holdsAny(plain, secretWords) || endsInAny(plain, secretEndings)) && plain != "key" && !endsInAny(plain, aboutASecret)
}

func placeOf(key string) place {
	name := plainName(key)
	return place{
		secret:      isSecretName(name),
		userNamed:   endsInAny(name, userNamedMaps) && (!strings.HasSuffix(name, "settings") || name == "settings" || endsInAny(name, "appsettings protectedsettings")),
		userValue:   slices.Contains(strings.Split(userValues, " "), name),
		enumeration: endsInAny(name, enumerations),
		numbered:    endsInAny(name, numberedPlaces),
		id:          endsInAny(name, "id ids guid"),
		principal:   endsInAny(name, "subscriptionid tenantid principalid objectid clientid roledefinitionid"),
	}
}

// An allowList sorts values by their place. It remembers what it made of each name.
type allowList struct {
	places    map[string]place
	arguments map[string][]string
}

func (a *allowList) place(key string) place {
	p, ok := a.places[key]
	if !ok {
		if a.places == nil {
			a.places = map[string]place{}
		}
		p = placeOf(key)
		a.places[key] = p
	}
	return p
}

// userNamed reports whether the user, not a schema, chose the keys below path.
func (a *allowList) userNamed(path []string) bool {
	for i, key := range path {
		// ARM and azapi wrap ordinary attributes in "value".
		if p := a.place(key); p.userNamed || p.secret || p.userValue && i == 0 {
			return true
		}
	}
	return false
}

// leaf sorts the string or number t of the object at address, which is "" for an ARM body.
func (a *allowList) leaf(address model.Address, t token) standing {
	text := t.text()
	if isAzureID(text) {
		return public
	}
	if isDataPlaneID(text) {
		return allowed
	}
	if len(t.path) == 0 {
		return unlisted
	}
	key := t.path[len(t.path)-1]
	p := a.place(key)
	switch {
	case isCommon(text), !t.raw.IsString() && len(text) <= 3:
		return allowed
	case len(t.path) == 1 && a.namesObject(address, key):
		return public
	case p.secret, p.userValue && len(t.path) > 1 && a.place(t.path[len(t.path)-2]).secret:
		return declared
	case generatesSecrets(address), a.userNamed(t.path):
		return unlisted
	case address == "" && isReadOfAzure(key, t.raw), restype.IsCreationTime(key) && isTime(text):
		return allowed
	case p.principal && isGUID(text):
		return public
	case (key == "location" || key == "kind") && isWordlike(text), address != "" && a.namesObject(address, t.path[0]):
		return allowed
	case !t.raw.IsString(), isNetwork(text), p.id && isGUID(text),
		p.numbered && len(text) <= 11 && madeOf(text, isDigit, "-*"),
		(p.enumeration || key == "name" && slices.Contains(t.path, "sku")) && isWordlike(text):
		return harmless
	case (key == "message" || key == "code") && address == "":
		return unseen // Azure's own error, which the provider quotes
	}
	return unlisted
}

// isReadOfAzure reports whether the diagnosis needs a leaf of an ARM body itself, and not only whether it equals another.
func isReadOfAzure(key string, leaf model.Value) bool {
	switch key {
	case "level", "createOption", "deleteOption": // of a management lock, and of a virtual machine's disk
		return slices.Contains([]string{"readonly", "cannotdelete", "fromimage", "attach", "delete", "detach"}, leaf.Normal())
	case "etag":
		return len(leaf) <= 64
	case "resourceGuid", "vmId", "uniqueId": // a printed delete first checks one of these, or the ETag
		return isGUID(leaf.Text())
	}
	return restype.IsStateWord(leaf)
}

func isCommon(text string) bool {
	return len(text) <= 11 && madeOf(text, isLetter, "") && strings.Contains(commonWords, " "+strings.ToLower(text)+" ")
}

// generatesSecrets reports whether any attribute of the object, its ID too, may be a password or the digest of one.
func generatesSecrets(address model.Address) bool {
	return strings.HasPrefix(address.Type(), "random_") || strings.HasPrefix(address.Type(), "local_")
}

// isPlainID reports whether a provider's ID only names its object. Some make it of a URL with a token, or of the secret itself.
func isPlainID(address model.Address, id string) bool {
	if address.IsData() || generatesSecrets(address) {
		return false
	}
	return hasNoQuery(id, "") && urlPassword(id) == "" && (address.InAzure() || !strings.Contains(id, "://"))
}

// namesObject reports whether a top-level attribute becomes part of the object's ID.
func (a *allowList) namesObject(address model.Address, key string) bool {
	if address == "" {
		return key == "name"
	}
	resourceType := address.Type()
	names, ok := a.arguments[resourceType]
	if !ok && address.InAzure() {
		if a.arguments == nil {
			a.arguments = map[string][]string{}
		}
		names = append(resid.Arguments(resourceType), "name", "resource_group_name")
		a.arguments[resourceType] = names
	}
	return slices.Contains(names, key)
}
