package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/examples/likes/shop"
	"github.com/partita-db/partita/partitatest"
)

type client struct {
	t   *testing.T
	url string
}

func newClient(t *testing.T) (client, *partitatest.Database) {
	t.Parallel()
	db := partitatest.New(t, shop.Model)
	server := httptest.NewServer(newService(shop.New(db.DB)))
	t.Cleanup(server.Close)
	return client{t, server.URL}, db
}

// do sends a request that must get the status, and returns the reply.
func (c client) do(status int, method, path, body string) []byte {
	c.t.Helper()
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		c.t.Fatalf("%s %s: got %s %s (%v), want %d", method, path, response.Status, reply, err, status)
	}
	return reply
}

func parse[T any](c client, reply []byte) (v T) {
	c.t.Helper()
	if err := json.Unmarshal(reply, &v); err != nil {
		c.t.Fatal(err)
	}
	return v
}

func (c client) add(path, body string) string {
	c.t.Helper()
	return parse[struct{ ID string }](c, c.do(201, "POST", path, body)).ID
}

// wantList reads a list two rows at a time, and compares its titles or names.
func (c client) wantList(path string, want ...string) {
	c.t.Helper()
	var got []string
	for after, more := "", true; more; more = after != "" {
		page := parse[partita.Page[struct{ Title, Name string }]](c, c.do(200, "GET", path+"?size=2&after="+after, ""))
		for _, row := range page.Rows {
			got = append(got, row.Title+row.Name)
		}
		after = string(page.Next)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.t.Errorf("%s lists %q, want %q", path, got, want)
	}
}

// browse uses the whole shop.
func browse(c client) {
	otter, heron := c.add("/users", `{"name": "otter"}`), c.add("/users", `{"name": "heron"}`)
	kettle := c.add("/items", `{"title": "Kettle", "description": "Boils water."}`)
	lantern, tent := c.add("/items", `{"title": "Lantern"}`), c.add("/items", `{"title": "Tent"}`)
	for _, like := range [][2]string{{otter, kettle}, {otter, lantern}, {otter, tent}, {heron, kettle}} {
		c.do(204, "PUT", "/users/"+like[0]+"/likes/"+like[1], "")
	}
	c.wantList("/users/"+otter+"/likes", "Kettle", "Lantern", "Tent")
	c.wantList("/items/"+kettle+"/likes", "heron", "otter")

	c.do(204, "PATCH", "/items/"+kettle, `{"title": "Urn"}`)
	c.do(204, "DELETE", "/items/"+tent, "")
	c.do(204, "DELETE", "/users/"+heron+"/likes/"+kettle, "")
	c.wantList("/users/"+otter+"/likes", "Lantern", "Urn")
	c.wantList("/items/"+kettle+"/likes", "otter")
	c.do(404, "GET", "/items/"+tent, "")
}

func TestBrowsing(t *testing.T) {
	c, _ := newClient(t)
	browse(c)
}

func TestPatchLeavesSetsAndClears(t *testing.T) {
	c, _ := newClient(t)
	path := "/items/" + c.add("/items", `{"title": "Kettle", "description": "Boils water."}`)
	for _, step := range []struct {
		patch string
		want  partita.Null[string]
	}{
		{`{"title": "Urn"}`, partita.Some("Boils water.")},
		{`{"description": ""}`, partita.Some("")},
		{`{"description": null}`, partita.Null[string]{}},
	} {
		c.do(204, "PATCH", path, step.patch)
		if item := parse[shop.Item](c, c.do(200, "GET", path, "")); item.Title.Value != "Urn" || item.Description != step.want {
			t.Errorf("after %s: %+v", step.patch, item)
		}
	}
}

func TestBadRequests(t *testing.T) {
	c, _ := newClient(t)
	user, nothing := "/users/"+c.add("/users", `{}`), partita.NewUUID().String()
	c.do(400, "GET", "/users/otter", "")
	c.do(400, "POST", "/users", `{"id": "`+nothing+`"}`)
	c.do(400, "POST", "/users", `{"name": "`+strings.Repeat("o", maxBody)+`"}`)
	for _, query := range []string{"size=0", "size=101", "size=many", "after=elsewhere"} {
		c.do(400, "GET", user+"/likes?"+query, "")
	}
	c.do(404, "PATCH", "/items/"+nothing, `{"title": "Urn"}`)
	c.do(404, "PUT", user+"/likes/"+nothing, "")
}

func TestTrouble(t *testing.T) {
	c, db := newClient(t)
	user, item := "/users/"+c.add("/users", `{"name": "otter"}`), c.add("/items", `{"title": "Kettle"}`)

	lift := db.Inject(partitatest.Fault{Failure: partitatest.Unavailable})
	c.do(503, "GET", user, "")
	lift()

	db.Inject(partitatest.Fault{Failure: partitatest.WriteTimeoutApplied, Times: 1})
	c.do(504, "PUT", user+"/likes/"+item, "")
	c.do(204, "PUT", user+"/likes/"+item, "")
	c.wantList(user+"/likes", "Kettle")
}

// runProgram runs the shop with the flags for as long as use takes.
func runProgram(t *testing.T, use func(client), flags ...string) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	banner, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- run(ctx, append(flags, "--listen", "127.0.0.1:0"), out)
		out.Close()
	}()
	if line, err := bufio.NewReader(banner).ReadString('\n'); err == nil {
		use(client{t, strings.TrimSpace(strings.TrimPrefix(line, "Listening on "))})
	}
	stop()
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
}

func TestRowsOutlastTheProgram(t *testing.T) {
	t.Parallel()
	data, user := t.TempDir(), ""
	runProgram(t, func(c client) { user = c.add("/users", `{"name": "otter"}`) }, "--data", data)
	runProgram(t, func(c client) { c.do(200, "GET", "/users/"+user, "") }, "--data", data)
}

func TestClusterFlag(t *testing.T) {
	t.Parallel()
	runProgram(t, browse, "--cluster", partitatest.New(t, nil).Addr())
}
