package textio

// Key returns the form in which the names of keys and columns are compared:
// lower-case letters and digits alone, so that "Correlation id", correlation_id
// and CorrelationId are one.
func Key(name string) string { return string(AppendKey(nil, name)) }

// AppendKey appends Key(name) to buffer, for loops that cannot afford an allocation for each key.
func AppendKey(buffer []byte, name string) []byte {
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			buffer = append(buffer, c)
		case 'A' <= c && c <= 'Z':
			buffer = append(buffer, c-'A'+'a')
		}
	}
	return buffer
}
