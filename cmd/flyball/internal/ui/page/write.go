package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"os"
	"strings"
)

//go:embed page.html page.css *.js uplot
var assets embed.FS

// Write writes p as HTML.
func Write(w io.Writer, p Page) error {
	data, err := json.Marshal(p) // which escapes < and >
	if err != nil {
		return fmt.Errorf("drawing the page: %w", err)
	}
	layout, err := template.ParseFS(assets, "page.html")
	if err != nil {
		return err
	}
	style := join("uplot/uPlot.min.css", "page.css")
	script := "/*\n" + join("uplot/LICENSE") + "*/\n" + join("uplot/uPlot.iife.min.js", "chart.js", "curves.js", "moves.js", "timeline.js", "main.js")
	return layout.Execute(w, struct {
		Page
		Policy       string
		Style        template.CSS
		Script, Data template.JS
	}{
		Page:   p,
		Policy: fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s", digest(style), digest(script)),
		Style:  template.CSS(style),
		Script: template.JS(script),
		Data:   template.JS(data),
	})
}

// WriteFile writes p to a file, which it leaves alone if p is malformed.
func WriteFile(path string, p Page) error {
	var html bytes.Buffer
	if err := Write(&html, p); err != nil {
		return err
	}
	return os.WriteFile(path, html.Bytes(), 0o666)
}

// join drops the carriage returns of a Windows checkout, as a browser does before
// it checks a digest.
func join(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		text, _ := assets.ReadFile(name)
		all.WriteString(strings.ReplaceAll(string(text), "\r", "") + "\n")
	}
	return all.String()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
