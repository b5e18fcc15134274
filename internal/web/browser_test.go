//go:build browser

package web

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"aggsvc/internal/engine/report"
)

// tab is a page in Chromium, which is looked for on PATH.
type tab struct {
	*testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

// until waits for a JavaScript condition.
func (p tab) until(condition string) {
	p.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if holds {
			return
		}
		if err != nil || time.Now().After(deadline) {
			text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			p.Fatalf("%s does not hold (%v). The page reads:\n%s", condition, err, text)
		}
	}
}

func (p tab) shows(selector, text string) {
	p.Helper()
	p.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))", selector, text))
}

func TestPageInBrowser(t *testing.T) {
	const markup = `<img src=x onerror=window.ran=1><b>bold</b>`
	app := startApplication(t, 1)
	app.send(order(markup, 9007199254740993, 1), order("a", 2, 61), order("a", 3, 121), order(markup, 1, 2), markup)
	page := openTab(t, app.urls[0])
	page.until(`(window.violations = []) && !addEventListener("securitypolicyviolation", e => violations.push(e.violatedDirective))`)

	page.shows("#login", "http.token")
	page.do(chromedp.SendKeys("#token", "wrong\r"))
	page.shows("#refusal", "refused")
	page.do(chromedp.SendKeys("#token", testToken+"\r"))

	page.shows("#waits", "the window ending 1970-01-01 00:03 waits for")
	page.shows("#graph .source", "/s in")
	page.shows("#graph .stage", "revenue-1")
	page.shows("#partitions", "1970-01-01 00:02:01")
	page.shows("#results td", "9007199254740993")
	for _, place := range []string{"#results td", "#results .legend", "#late pre", "#dead pre"} {
		page.shows(place, "onerror=window.ran=1")
	}
	page.shows("#dead pre", markup)
	page.until(`document.querySelector("#results polyline") && !document.querySelector("main img, main b") && !window.ran`)

	app.send(order("newcomer", 4, 122))
	page.shows("#results td", "newcomer")
	page.until(`violations.length === 0 && localStorage.length + sessionStorage.length === 0 && !document.cookie`)
	page.until(`[location.href, ...performance.getEntriesByType("resource").map(r => r.name)].every(u => u.startsWith(origin) && !u.includes("correct"))`)
	page.until(`(() => { try { document.body.innerHTML = "<b>" } catch { return true } })()`)

	page.do(chromedp.EmulateViewport(360, 700))
	page.until(`document.documentElement.scrollWidth <= 360`)
}

func TestPageSaysWhatItCannotShow(t *testing.T) {
	s := healthy()
	s.snapshot.State = report.Working
	server := serveStub(t, s, gate{})
	page := openTab(t, server.URL)
	page.shows("#withheld", "set http.token")
	page.shows("#graph", "revenue-1")
	server.Close()
	page.shows("#problem", "does not answer")
}
