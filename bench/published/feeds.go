package published

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// feed makes an RSS document, of about 350 bytes an item.
func feed(seed, items int) []byte {
	words := strings.Fields("the president governor of steam engine valve shaft speed ball closes opens")
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	text := func(n int) string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = words[r.IntN(len(words))]
		}
		return strings.Join(picked, " ")
	}
	doc := []byte("<rss><channel>")
	for range items {
		doc = fmt.Appendf(doc, "<item><title>%s</title><description>%s</description></item>", text(6), text(40))
	}
	return append(doc, "</channel></rss>"...)
}

// mentions adds the number of a feed's items that have the word to found.
func mentions(data []byte, found *atomic.Int64) error {
	var doc struct {
		Items []struct {
			Title       string `xml:"title"`
			Description string `xml:"description"`
		} `xml:"channel>item"`
	}
	err := xml.Unmarshal(data, &doc)
	var n int64
	for _, item := range doc.Items {
		if strings.Contains(item.Title, "president") || strings.Contains(item.Description, "president") {
			n++
		}
	}
	found.Add(n)
	return err
}

// search waits 1 ms for each feed. That a feed has four items is our choice.
func search(_ string, n int) (Job, error) {
	data := feed(1, 4)
	var found atomic.Int64
	return loop(n, func(int) error {
		time.Sleep(time.Millisecond)
		return mentions(data, &found)
	}), nil
}

func feedPath(dir string, i int) string { return filepath.Join(dir, fmt.Sprint(i, ".xml")) }

// writeFeeds gives each file 20 items, which is our choice.
func writeFeeds(dir string, n int) error {
	for i := range n {
		if err := os.WriteFile(feedPath(dir, i), feed(i, 20), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func countWord(dir string, n int) (Job, error) {
	var found atomic.Int64
	return loop(n, func(i int) error {
		data, err := os.ReadFile(feedPath(dir, i))
		if err != nil {
			return err
		}
		return mentions(data, &found)
	}), nil
}
