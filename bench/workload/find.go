package workload

import (
	"encoding/xml"
	"strings"
	"time"
)

const feedItem = `<item><title>A governor for steam engines</title><link>https://example.com/governor</link>` +
	`<description>Two balls swing out as the shaft speeds up, and close the valve.</description></item>`

func newFind(wait time.Duration) Task {
	feed := []byte("<rss><channel>" + strings.Repeat(feedItem, 20) + "</channel></rss>")
	return func() error {
		time.Sleep(wait)
		var doc struct {
			Items []struct {
				Title       string `xml:"title"`
				Description string `xml:"description"`
			} `xml:"channel>item"`
		}
		return xml.Unmarshal(feed, &doc)
	}
}
