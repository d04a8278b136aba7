package relay

import (
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// Schemas holds the provider's answers about its schema, cut down to the types in use. Relays of
// the same provider can share one.
type Schemas struct {
	configuration string

	mu      sync.Mutex
	answers map[string][]byte
}

// SchemasFor keeps the types that are named, in quotes, anywhere in the given HCL.
func SchemasFor(configuration string) *Schemas {
	return &Schemas{configuration: configuration, answers: map[string][]byte{}}
}

// answer calls ask, unless the method is about schemas and has been answered before.
func (s *Schemas) answer(method string, ask func() ([]byte, error)) ([]byte, error) {
	// The fields of each reply that map a type's name to its schema.
	byType, aboutSchemas := map[string][]protowire.Number{
		"GetSchema": {2, 3, 8, 9, 11}, "GetResourceIdentitySchemas": {1},
	}[method]
	if !aboutSchemas {
		return ask()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answers[method] == nil {
		whole, err := ask()
		if err != nil {
			return nil, err
		}
		s.answers[method] = s.trim(whole, byType)
	}
	return s.answers[method], nil
}

func (s *Schemas) trim(message []byte, byType []protowire.Number) []byte {
	kept := []byte{}
	for len(message) > 0 {
		number, _, length := protowire.ConsumeField(message)
		if length < 0 {
			return append(kept, message...)
		}
		if !slices.Contains(byType, number) || strings.Contains(s.configuration, `"`+string(firstValue(firstValue(message)))+`"`) {
			kept = append(kept, message[:length]...)
		}
		message = message[length:]
	}
	return kept
}

// firstValue is the content of a message's first field. Of a map's entry, that is the key.
func firstValue(message []byte) []byte {
	_, _, length := protowire.ConsumeTag(message)
	value, _ := protowire.ConsumeBytes(message[max(length, 0):])
	return value
}
