package main

import (
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestATakenPortGivesWayOnlyWhereThatIsAsked(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	f := serveFlags{listen: taken.Addr().String()}
	if _, url, err := f.bind(new(http.Server)); err == nil {
		t.Fatal("listens on", url)
	}
	f.orAnyPort = true
	listener, url, err := f.bind(new(http.Server))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if !strings.HasPrefix(url, "http://127.0.0.1:") || url == "http://"+f.listen {
		t.Errorf("listens on %s, with %s taken", url, f.listen)
	}
}
