package parquet

import (
	"bytes"
	"errors"
	"slices"

	pq "github.com/parquet-go/parquet-go"
)

// cursor reads one column of a row group.
type cursor struct {
	text            bool
	pages           pq.Pages
	page            pq.Page
	own, dictionary values
	hasDictionary   bool

	// What is left of the page.
	rows    int
	levels  []byte  // 0 for a NULL; nil if the page has none
	indexes []int32 // into the dictionary; nil if the page has its own values
	next    int     // among the values that are not NULL
	from    *values
}

// start frees the last row group's memory, and goes to the pages of the next, which may be nil.
func (c *cursor) start(pages pq.Pages) {
	if c.pages != nil {
		pq.Release(c.page)
		_ = c.pages.Close() // it only frees buffers
	}
	c.pages = pages
	c.page = nil
	c.hasDictionary = false
	c.rows = 0
}

func (c *cursor) nextPage() (err error) {
	pq.Release(c.page)
	if c.page, err = c.pages.ReadPage(); err != nil {
		return err
	}
	c.rows = int(c.page.NumValues())
	c.levels = nil
	c.indexes = nil
	c.next = 0
	switch c.page.NumNulls() {
	case 0:
	case c.page.NumValues():
		c.levels, c.from = make([]byte, c.rows), &c.own
		return nil
	default:
		c.levels = c.page.DefinitionLevels()
		if int64(bytes.Count(c.levels, []byte{0})+bytes.Count(c.levels, []byte{1})) != c.page.NumValues() {
			return errors.New("a value is neither NULL nor present")
		}
	}
	dictionary := c.page.Dictionary()
	if dictionary == nil {
		c.own.load(c.page, c.text)
		c.from = &c.own
		if !slices.IsSorted(c.own.offsets) {
			return errors.New("a value has a negative length")
		}
		return nil
	}
	if !c.hasDictionary {
		c.dictionary.load(dictionary.Page(), c.text)
	}
	indexes := c.page.Data()
	c.indexes = slices.Clip(indexes.Int32())
	c.from = &c.dictionary
	c.hasDictionary = true
	return nil
}

// fill goes on to a page that has rows left.
func (c *cursor) fill() error {
	for c.rows == 0 {
		if err := c.nextPage(); err != nil {
			return err
		}
	}
	return nil
}

// present counts the values in the next rows that are not NULL.
func (c *cursor) present(rows int) int {
	if c.levels == nil {
		return rows
	}
	return bytes.Count(c.levels[:rows], []byte{1})
}

// skip moves past rows, which have count values.
func (c *cursor) skip(rows, count int) {
	if c.levels != nil {
		c.levels = c.levels[rows:]
	}
	c.rows -= rows
	c.next += count
}

// numbers returns the next values, in the page's own memory or else in the room that it is given for them.
func (c *cursor) numbers(numbers []int64) []int64 {
	from, count := c.from, len(numbers)
	switch {
	case from == &c.dictionary:
		for i, at := range c.indexes[c.next:][:count] {
			numbers[i] = from.number(int(at))
		}
	case from.wide != nil:
		return from.wide[c.next:][:count]
	case from.narrow != nil:
		for i, n := range from.narrow[c.next:][:count] {
			numbers[i] = int64(n)
		}
	default:
		for i := range numbers {
			numbers[i] = from.number(c.next + i)
		}
	}
	return numbers
}

// bytes returns one of the next values.
func (c *cursor) bytes(i int) []byte {
	at := c.next + i
	if c.from == &c.dictionary {
		at = int(c.indexes[at])
	}
	return c.from.bytes(at)
}

// adjoining reports whether the next values lie end to end in the page's own data, between its offsets.
func (c *cursor) adjoining() bool { return c.from == &c.own && c.own.offsets != nil }

// size is the length of the values in the next rows.
func (c *cursor) size(rows int) (size int) {
	count := c.present(rows)
	if count > 0 && c.adjoining() {
		return int(c.own.offsets[c.next+count] - c.own.offsets[c.next])
	}
	for i := range count {
		size += len(c.bytes(i))
	}
	return size
}
