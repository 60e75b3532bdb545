package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"
	"time"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/storage"
)

// The style, the script and the icon go into each page, which so needs no second request.
var (
	//go:embed assets/*.html
	templateFiles embed.FS
	//go:embed assets/page.css
	style string
	//go:embed assets/page.js
	script string
	//go:embed assets/icon.svg
	icon []byte
)

// templates are parsed at their first use, or every command would wait for that.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "assets/*.html"))
})

var templateFuncs = template.FuncMap{
	"style":  func() template.CSS { return template.CSS(style) },
	"script": func() template.JS { return template.JS(script) },
	"icon":   iconURL,

	"safe":          term.Safe,
	"size":          term.Size,
	"count":         term.Count,
	"plural":        term.Plural,
	"percent":       term.Percent,
	"seconds":       term.Seconds,
	"signed":        signedSize,
	"written":       writtenText,
	"span":          spanText,
	"amplification": amplification,
	"kind":          kindText,
	"cause":         causeText,
	"width":         meterWidth,
	"utc":           func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") },
	"total":         func(f storage.Flow) int64 { return f.Loaded + f.Rewritten },
}

func iconURL() template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(icon))
}

// meterWidth is a share as the width of a meter's bar, which is never too narrow to be seen.
func meterWidth(share float64) string { return fmt.Sprint(round(min(max(100*share, 2), 100)), "%") }

// policy is the Content-Security-Policy. It lets only the page's own style and script run.
var policy = "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
	"; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func hashSource(text string) string {
	// A browser hashes what it parsed, and a checkout on Windows may have CRLF.
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
