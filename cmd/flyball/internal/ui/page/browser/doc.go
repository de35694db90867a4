// Package browser holds the page's tests in headless Chromium. They are apart, and
// not built under the race detector, because chromedp takes long to compile.
package browser
