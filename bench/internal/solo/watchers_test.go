package solo

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestWatchersAskAsThePageDoes(t *testing.T) {
	var mutex sync.Mutex
	var page []string
	scrapes, enough := 0, make(chan struct{})
	signal := sync.OnceFunc(func() { close(enough) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if r.URL.Path == "/metrics" {
			scrapes++
		} else {
			page = append(page, r.RequestURI)
		}
		if scrapes > 2 && len(page) > 5 {
			signal()
		}
		fmt.Fprint(w, `{"results":{"a":[{"sequence":3},{"sequence":7}]},"late":[{"sequence":5}],"dead":[]}`)
	}))
	defer server.Close()
	stop := startWatchers(t.Context(), server.URL, time.Millisecond)
	<-enough
	if rounds, err := stop(); rounds < 2 || err != nil {
		t.Errorf("got %d rounds and %v, want at least 2", rounds, err)
	}
	server.Close()
	want := []string{"/api/job", "/api/status", "/api/records?after=-1", "/api/status", "/api/records?after=7"}
	if !slices.Equal(page[:len(want)], want) {
		t.Errorf("the page asked for %q, want %q", page, want)
	}
}

func TestARefusalVoidsTheWatch(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	page := statusPage{url: server.URL}
	rounds, err := repeatRound(t.Context(), time.Millisecond, func() error { return page.refresh(t.Context()) })
	if rounds != 0 || err == nil || !strings.Contains(err.Error(), "/api/job: 404") {
		t.Errorf("got %d rounds and %v", rounds, err)
	}
}
