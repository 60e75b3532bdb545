package input

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// CopyOptions are the options of a COPY that reads what [Reader.Next] writes.
// The caller adds NO COMMIT.
//
// The encoding leans on nothing that reports of Vertica disagree about. NULL
// has a marker, so that the empty string is a bare empty field and never "".
// The marker has no letters, whose case COPY might ignore, and no value equals
// it. Text with a carriage return or outer spaces is enclosed. The line number
// keeps a row from being an empty line, which COPY would skip.
const CopyOptions = `DELIMITER '|' ENCLOSED BY '"' NULL E'\001\002' ENFORCELENGTH ABORT ON ERROR`

const (
	copyDelimiter = '|'
	copyNull      = "\x01\x02"
)

// CopyFormat is what follows the column's name in the column list of the COPY:
// nothing, or for a binary column a FORMAT clause with a space before it.
func (c Column) CopyFormat() string {
	if strings.Contains(strings.ToLower(c.Type), "binary") {
		return " FORMAT 'hex'"
	}
	return ""
}

// What a byte of text calls for.
const (
	needsEscape = 1 << iota
	needsQuotes
	needsCheck
)

var textBytes = func() (t [256]uint8) {
	for b := range t {
		switch {
		case b == '\\', b == '"', b == '\n', b == copyDelimiter:
			t[b] = needsEscape | needsQuotes
		case b == 0, b >= utf8.RuneSelf:
			t[b] = needsCheck
		case b < ' ':
			t[b] = needsQuotes
		}
	}
	return t
}()

func (c *column) appendText(dst, v []byte, decoded bool) ([]byte, *Error) {
	if len(v) > c.typ.Size {
		return dst, c.tooLong(len(v))
	}
	var needs uint8
	for _, b := range v {
		needs |= textBytes[b]
	}
	if needs&needsCheck != 0 {
		if err := checkText(v, decoded); err != nil {
			return dst, err
		}
	}
	if needs&needsQuotes == 0 && (len(v) == 0 || v[0] != ' ' && v[len(v)-1] != ' ') {
		return append(dst, v...), nil
	}
	if string(trim(v)) == copyNull {
		return dst, refuse("these two control characters are what vtm sends for NULL, so they cannot be a value")
	}
	dst = append(dst, '"')
	from := 0
	for i, b := range v {
		if textBytes[b]&needsEscape != 0 {
			dst = append(append(dst, v[from:i]...), '\\')
			from = i
		}
	}
	return append(append(dst, v[from:]...), '"'), nil
}

func (c *column) tooLong(size int) *Error {
	return refuse("%d bytes are too long for %s", size, c.Type).mend("", "shorten the value, or widen the column")
}

// checkText refuses bytes that show a wrong encoding. UTF-16 can pass for UTF-8
// that is full of NULs. A decoder writes U+FFFD for what it cannot map.
func checkText(v []byte, decoded bool) *Error {
	const fix = "name the file's encoding with --encoding, such as windows-1252 or utf-16le"
	switch {
	case decoded && bytes.Contains(v, []byte("\uFFFD")):
		return refuse("a byte has no meaning in the encoding that was named").mend("--encoding", fix)
	case !utf8.Valid(v):
		return refuse("the text is not UTF-8").mend("--encoding", fix)
	case bytes.IndexByte(v, 0) >= 0:
		return refuse("the text holds a NUL byte, so it is damaged or is not UTF-8").mend("--encoding", fix)
	}
	return nil
}

func appendBoolean(dst, v []byte) ([]byte, *Error) {
	switch {
	case oneOf(v, "true", "t", "1", "yes", "y", "on"):
		return append(dst, 't'), nil
	case oneOf(v, "false", "f", "0", "no", "n", "off"):
		return append(dst, 'f'), nil
	}
	return dst, refuse("this is not a boolean").mend("", "write true or false, t or f, yes or no, y or n, on or off, 1 or 0")
}

func appendUUID(dst, v []byte) ([]byte, *Error) {
	if len(v) > 2 && v[0] == '{' && v[len(v)-1] == '}' {
		v = v[1 : len(v)-1]
	}
	digits := 0
	for i, b := range v {
		if b == '-' && digits%4 == 0 && i > 0 && i < len(v)-1 && v[i-1] != '-' {
			continue
		}
		if !isHex(b) {
			digits = 0
			break
		}
		if digits == 8 || digits == 12 || digits == 16 || digits == 20 {
			dst = append(dst, '-')
		}
		dst = append(dst, lower(b))
		digits++
	}
	if digits != 32 {
		return dst, refuse("this is not a UUID of 32 hexadecimal digits")
	}
	return dst, nil
}

// appendBinary wants a prefix, because "cafe" could be two bytes or four.
func (c *column) appendBinary(dst, v []byte) ([]byte, *Error) {
	ok := len(v) >= 2 && len(v)%2 == 0 && oneOf(v[:2], "0x", `\x`)
	for i := 2; ok && i < len(v); i++ {
		ok = isHex(v[i])
	}
	if !ok {
		return dst, refuse("this is not a binary value").mend("", `write 0x or \x, then two hexadecimal digits for each byte`)
	}
	if size := len(v)/2 - 1; size > c.typ.Size {
		return dst, c.tooLong(size)
	}
	return append(append(dst, "0x"...), v[2:]...), nil
}
