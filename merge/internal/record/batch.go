// Package record holds what the reader of every format hands over: batches of rows, or a refusal.
package record

const (
	// MaxRow is the most bytes that one row of a file may take.
	MaxRow = 8 << 20
	// MaxFields is above the widest Vertica table and the widest spreadsheet.
	MaxFields = 20_000
	// BatchSize is the memory at which a batch is full. It fits a processor's cache.
	BatchSize = 192 << 10
)

// Kind is what a file's format says about a field.
type Kind uint8

// The kinds of field. All but Bytes are text.
const (
	Absent  Kind = iota // a JSON line lacks the key
	Null                // the format has a NULL of its own
	Bare                // NULL if it is a --null marker or, with no markers, empty
	Quoted              // never NULL in a text column
	String              // NULL only if it is a --null marker
	Number              // an exact number, whose only mark is a decimal point
	Float               // the digits of a float of 64 bits
	Float32             // the shortest digits of a float of 32 bits
	Bytes               // bytes that may or may not be text
	Nested              // a JSON object or array
	Fitting             // its type in the file proves that it fits its column, and it is spelled as COPY wants it
)

// IsNumber reports whether the format marks the field as a number.
func (k Kind) IsNumber() bool { return Number <= k && k <= Float32 }

// Field is a value in a batch. From and To count from the start of its row.
type Field struct {
	From, To int32
	Kind     Kind
}

// Row is a row in a batch.
type Row struct {
	Line         int64
	From, To     int32  // its text in Batch.Data, as the file has it; empty if the format is not text
	First, Width int32  // its fields in Batch.Fields; fields past Width are Absent
	Bad          *Error // why it cannot be read, though the rows around it can
}

// Batch is some rows of one file, in order.
type Batch struct {
	Data   []byte
	Fields []Field
	Rows   []Row
}

// Reset empties the batch and keeps its memory. Another core has just read that, and to clear it takes it back from
// that core's cache at once. Line by line, that can add half to the time of a whole file.
func (b *Batch) Reset() {
	clear(b.Data)
	clear(b.Fields)
	clear(b.Rows)
	b.Data, b.Fields, b.Rows = b.Data[:0], b.Fields[:0], b.Rows[:0]
}

// Size is the memory that the rows take.
func (b *Batch) Size() int { return len(b.Data) + 12*len(b.Fields) + 32*len(b.Rows) }

// Full reports whether the batch should be handed over.
func (b *Batch) Full() bool { return b.Size() >= BatchSize }

// Add copies in a row. Its data is its text, of that length, followed by any values that had to be decoded.
func (b *Batch) Add(line int64, data []byte, length int, fields []Field, bad *Error) {
	from := int32(len(b.Data))
	b.Rows = append(b.Rows, Row{
		Line: line, From: from, To: from + int32(length),
		First: int32(len(b.Fields)), Width: int32(len(fields)), Bad: bad,
	})
	b.Data = append(b.Data, data...)
	b.Fields = append(b.Fields, fields...)
}

// Field returns a row's field.
func (b *Batch) Field(row *Row, i int) ([]byte, Kind) {
	if i >= int(row.Width) {
		return nil, Absent
	}
	f := &b.Fields[int(row.First)+i]
	return b.Data[row.From+f.From : row.From+f.To], f.Kind
}

// Short is the length up to which it is quicker to copy that many bytes than to copy just a value's.
const Short = 32

// CopyShort copies Short bytes. In halves, the compiler needs no call for it.
func CopyShort(dst, src []byte) {
	*(*[Short / 2]byte)(dst) = [Short / 2]byte(src)
	*(*[Short / 2]byte)(dst[Short/2:]) = [Short / 2]byte(src[Short/2:])
}

// AppendShort is append without its call, for a short value that has more bytes after it.
func AppendShort(dst, v []byte) []byte {
	if n := len(dst); len(v) <= Short && cap(v) >= Short && cap(dst)-n >= Short {
		CopyShort(dst[n:n+Short], v[:Short])
		return dst[:n+len(v)]
	}
	return append(dst, v...)
}
