package plan

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"tftriage/internal/model"
)

const maxDepth = 500

var errValue = errors.New("a value is not in Terraform's encoding")

// transcoder turns a saved plan's msgpack into the JSON that `show -json`
// prints. It needs no schema, with one loss: a number that a float64 cannot
// hold, such as 0.1, is stored as a string and stays one.
type transcoder struct {
	data       []byte
	in         bytes.Reader
	dec        *msgpack.Decoder
	out, mask  []byte
	anyUnknown bool
}

// decode returns the value without its unknown parts, and the mask of those.
func (t *transcoder) decode(data []byte) (value, unknown model.Value, err error) {
	t.data, t.out, t.mask, t.anyUnknown = data, t.out[:0], t.mask[:0], false
	t.in.Reset(data)
	if t.dec == nil {
		// The decoder does not buffer a reader that can unread, so t.in is its position.
		t.dec = msgpack.NewDecoder(&t.in)
	}
	if _, err := t.value(0); err != nil {
		return "", "", errValue
	}
	if !t.anyUnknown {
		return model.Value(t.out), "{}", nil
	}
	return model.Value(t.out), model.Value(t.mask), nil
}

type shape int

const (
	scalar shape = iota
	collection
	unknownValue
)

func (t *transcoder) value(depth int) (shape, error) {
	code, err := t.dec.PeekCode()
	switch {
	case err != nil || depth > maxDepth:
		return scalar, errValue
	case msgpcode.IsExt(code):
		t.out, t.mask, t.anyUnknown = append(t.out, "null"...), append(t.mask, "true"...), true
		return unknownValue, t.dec.Skip()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return collection, t.object(depth)
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return t.array(depth)
	}
	t.mask = append(t.mask, "false"...)
	return scalar, t.scalar(code)
}

func (t *transcoder) scalar(code byte) error {
	if msgpcode.IsString(code) {
		return t.text()
	}
	if msgpcode.IsBin(code) {
		return errValue
	}
	v, err := t.dec.DecodeInterfaceLoose()
	switch v := v.(type) {
	case bool:
		t.out = strconv.AppendBool(t.out, v)
	case int64:
		t.out = strconv.AppendInt(t.out, v, 10)
	case uint64:
		t.out = strconv.AppendUint(t.out, v, 10)
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return errValue
		}
		t.out = strconv.AppendFloat(t.out, v, 'f', -1, 64)
	default:
		t.out = append(t.out, "null"...)
	}
	return err
}

func (t *transcoder) bytes() ([]byte, error) {
	n, err := t.dec.DecodeBytesLen()
	if err != nil || n < 0 || n > t.in.Len() {
		return nil, errValue
	}
	end, err := t.in.Seek(int64(n), io.SeekCurrent)
	return t.data[int(end)-n : end], err
}

func (t *transcoder) text() error {
	b, err := t.bytes()
	if err == nil {
		t.out, err = jsontext.AppendQuote(t.out, b)
	}
	return err
}

// object leaves unknown members out of the value, and known scalars out of the mask.
func (t *transcoder) object(depth int) error {
	n, err := t.dec.DecodeMapLen()
	if err != nil {
		return err
	}
	t.out, t.mask = append(t.out, '{'), append(t.mask, '{')
	for range n {
		outStart, maskStart := len(t.out), len(t.mask)
		if err := t.text(); err != nil {
			return err
		}
		t.out = append(t.out, ':')
		t.mask = append(t.mask, t.out[outStart:]...)
		member, err := t.value(depth + 1)
		if err != nil {
			return err
		}
		t.out, t.mask = append(t.out, ','), append(t.mask, ',')
		switch member {
		case unknownValue:
			t.out = t.out[:outStart]
		case scalar:
			t.mask = t.mask[:maskStart]
		}
	}
	t.out, t.mask = closeWith(t.out, '}'), closeWith(t.mask, '}')
	return nil
}

func (t *transcoder) array(depth int) (shape, error) {
	n, err := t.dec.DecodeArrayLen()
	if err != nil {
		return scalar, err
	}
	// A value of dynamic type is a pair of its type and itself. Nothing else is binary.
	if code, _ := t.dec.PeekCode(); n == 2 && msgpcode.IsBin(code) {
		if _, err := t.bytes(); err != nil {
			return scalar, err
		}
		return t.value(depth + 1)
	}
	t.out, t.mask = append(t.out, '['), append(t.mask, '[')
	for range n {
		if _, err := t.value(depth + 1); err != nil {
			return scalar, err
		}
		t.out, t.mask = append(t.out, ','), append(t.mask, ',')
	}
	t.out, t.mask = closeWith(t.out, ']'), closeWith(t.mask, ']')
	return collection, nil
}

func closeWith(b []byte, closer byte) []byte {
	return append(bytes.TrimSuffix(b, []byte(",")), closer)
}

// object spells members as a JSON object, or gives no Value if there is none.
func object(members map[string]model.Value) model.Value {
	if len(members) == 0 {
		return ""
	}
	b := []byte{'{'}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, _ := members[name].MarshalJSON() // it cannot fail
		b = append(append(b, model.StringValue(name)...), ':')
		b = append(append(b, member...), ',')
	}
	return model.Value(closeWith(b, '}'))
}
