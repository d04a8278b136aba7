package activitylog

import (
	"strings"
	"sync"

	"tftriage/internal/azure/export"
	"tftriage/internal/base/textio"
	"tftriage/internal/model"
)

// field is one fact about an event. Each kind of export has its own key for it.
type field int

const (
	fTime field = iota
	fLocalTime
	fResource
	fEventID
	fOperation
	fStatus
	fSubStatus
	fCategory
	fCorrelation
	fCaller
	fObjectID
	fAppID
	fClaims
	fIdentity
	fAuthorization
	fProperties
	fMessage
	fErrorCode
	fSubscription
	fGroup
	fType
	fieldCount
)

type spelling struct {
	field field
	// rank is lower for the key to prefer where a row has two.
	rank int
}

var spellings = sync.OnceValue(func() map[string]spelling {
	all := map[string]spelling{}
	for f, keys := range [fieldCount]string{
		fTime: "eventtimestamp timegenerated timegeneratedutc time timestamp eventtime timeutc timestamputc datetime when at ts date t " +
			"submissiontimestamp",
		fLocalTime: "timegeneratedlocaltime timelocal localtime",
		fResource:  "resourceid resourceuri resource targetresourceid target res scope",
		fEventID:   "id",
		fOperation: "operationnamevalue operationname operation op action operationnamelocalizedvalue",
		fStatus:    "activitystatusvalue statusvalue status activitystatus resulttype result outcome state statuslocalizedvalue",
		fSubStatus: "activitysubstatusvalue substatusvalue substatus activitysubstatus resultsignature",
		fCategory:  "categoryvalue category eventcategory",

		fCorrelation: "correlationid correlation corrid corr cid",
		fCaller:      "caller eventinitiatedby initiatedby who user by actor principal",
		fObjectID:    "objectid oid callerobjectid principalid",
		fAppID:       "appid",
		fClaims:      "claimsd claims",
		fIdentity:    "identity",

		fAuthorization: "authorizationd authorization",
		fProperties:    "propertiesd properties",
		fMessage:       "statusmessage propertiesstatusmessage errormessage error message",
		fErrorCode:     "errorcode",
		fSubscription:  "subscriptionid subscription",
		fGroup:         "resourcegroupname resourcegroup",
		fType:          "resourcetype",
	} {
		for rank, key := range strings.Fields(keys) {
			all[key] = spelling{field(f), rank}
		}
	}
	return all
})

// row holds an event's facts, undecoded.
type row [fieldCount]model.Value

func readRow(object model.Value) row {
	var (
		r      row
		ranks  [fieldCount]int
		buffer [64]byte
	)
	known := spellings()
	for key, member := range object.Members {
		s, ok := known[string(textio.AppendKey(buffer[:0], key))]
		if ok && !member.IsEmpty() && (r[s.field] == "" || s.rank < ranks[s.field]) {
			r[s.field], ranks[s.field] = member, s.rank
		}
	}
	return r
}

// text returns a field's text, also from {value, localizedValue}.
func (r *row) text(f field) string {
	if r[f].IsObject() {
		return strings.TrimSpace(member(r[f], "value").Text())
	}
	return strings.TrimSpace(r[f].Text())
}

// member returns an object's member under any of the keys, in any case.
func member(object model.Value, keys ...string) model.Value {
	for name, value := range object.Members {
		for _, key := range keys {
			if strings.EqualFold(name, key) {
				return value
			}
		}
	}
	return ""
}

// bag returns a dictionary, which Log Analytics keeps in a string and PowerShell under Content.
func bag(v model.Value) model.Value {
	v = export.Unquoted(v)
	if strings.Contains(string(v), `"Content"`) && v.Get("Content").IsObject() {
		return v.Get("Content")
	}
	return v
}
