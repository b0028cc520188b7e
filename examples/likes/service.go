package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/examples/likes/shop"
)

const (
	maxBody     = 64 << 10
	maxPageSize = 100
)

type service struct{ q *shop.Queries }

func newService(q *shop.Queries) http.Handler {
	s, mux := service{q}, http.NewServeMux()
	mux.Handle("POST /users", reply(http.StatusCreated, s.addUser))
	mux.Handle("GET /users/{user}", reply(http.StatusOK, s.user))
	mux.Handle("GET /users/{user}/likes", reply(http.StatusOK, s.itemsLikedBy))
	mux.Handle("PUT /users/{user}/likes/{item}", acknowledge(s.like))
	mux.Handle("DELETE /users/{user}/likes/{item}", acknowledge(s.unlike))
	mux.Handle("POST /items", reply(http.StatusCreated, s.addItem))
	mux.Handle("GET /items/{item}", reply(http.StatusOK, s.item))
	mux.Handle("PATCH /items/{item}", acknowledge(s.editItem))
	mux.Handle("DELETE /items/{item}", acknowledge(s.deleteItem))
	mux.Handle("GET /items/{item}/likes", reply(http.StatusOK, s.usersWhoLike))
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxBody))
}

// addUser decodes the columns that a client may choose, which the key is not.
func (s service) addUser(r *http.Request) (shop.User, error) {
	var body struct{ Name, Email partita.Null[string] }
	if err := decode(r, &body); err != nil {
		return shop.User{}, err
	}
	return s.q.InsertUser(r.Context(), shop.InsertUserParams{Name: body.Name, Email: body.Email})
}

func (s service) addItem(r *http.Request) (shop.Item, error) {
	var body struct{ Title, Description partita.Null[string] }
	if err := decode(r, &body); err != nil {
		return shop.Item{}, err
	}
	return s.q.InsertItem(r.Context(), shop.InsertItemParams{Title: body.Title, Description: body.Description})
}

func (s service) user(r *http.Request) (shop.User, error) {
	id, err := partita.ParseUUID(r.PathValue("user"))
	if err != nil {
		return shop.User{}, err
	}
	return s.q.UserByID(r.Context(), id)
}

func (s service) item(r *http.Request) (shop.Item, error) {
	id, err := partita.ParseUUID(r.PathValue("item"))
	if err != nil {
		return shop.Item{}, err
	}
	return s.q.ItemByID(r.Context(), id)
}

// editItem looks for the item first, since an update would create it. A new title
// reaches the list of everyone who likes the item.
func (s service) editItem(r *http.Request) error {
	var changes shop.ItemChanges
	if err := decode(r, &changes); err != nil {
		return err
	}
	item, err := s.item(r)
	if err != nil {
		return err
	}
	return s.q.UpdateItem(r.Context(), item.ID, changes)
}

func (s service) deleteItem(r *http.Request) error {
	id, err := partita.ParseUUID(r.PathValue("item"))
	if err != nil {
		return err
	}
	return s.q.DeleteItem(r.Context(), id)
}

// like looks for both sides first, since REFERENCES is not enforced.
func (s service) like(r *http.Request) error {
	user, err := s.user(r)
	if err != nil {
		return err
	}
	item, err := s.item(r)
	if err != nil {
		return err
	}
	return s.q.AddLike(r.Context(), user.ID, item.ID, partita.Some(time.Now()))
}

func (s service) unlike(r *http.Request) error {
	user, userErr := partita.ParseUUID(r.PathValue("user"))
	item, itemErr := partita.ParseUUID(r.PathValue("item"))
	if err := cmp.Or(userErr, itemErr); err != nil {
		return err
	}
	return s.q.DeleteLike(r.Context(), user, item)
}

func (s service) itemsLikedBy(r *http.Request) (partita.Page[shop.ItemsLikedByRow], error) {
	return page(r, "user", s.q.ItemsLikedBy)
}

func (s service) usersWhoLike(r *http.Request) (partita.Page[shop.UsersWhoLikeRow], error) {
	return page(r, "item", s.q.UsersWhoLike)
}

// page answers ?after=CURSOR&size=N from the list of the id in the path.
func page[T any](r *http.Request, wildcard string, list func(partita.UUID) partita.List[T]) (partita.Page[T], error) {
	id, err := partita.ParseUUID(r.PathValue(wildcard))
	if err != nil {
		return partita.Page[T]{}, err
	}
	size, err := strconv.Atoi(cmp.Or(r.FormValue("size"), "20"))
	if err != nil || size > maxPageSize {
		return partita.Page[T]{}, fmt.Errorf("%w: size must be a number up to %d", partita.ErrInvalid, maxPageSize)
	}
	return list(id).Page(r.Context(), partita.Cursor(r.FormValue("after")), size)
}

func decode[T any](r *http.Request, body *T) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(body); err != nil {
		return fmt.Errorf("%w: reading its JSON: %w", partita.ErrInvalid, err)
	}
	return nil
}

// reply sends what answer returns, as JSON.
func reply[T any](status int, answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := answer(r)
		if err != nil {
			fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
	}
}

func acknowledge(act func(*http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := act(r); err != nil {
			fail(w, r, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case errors.Is(err, partita.ErrNotFound):
		http.Error(w, "not found", http.StatusNotFound)
	case errors.Is(err, partita.ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, partita.ErrOutcomeUnknown):
		http.Error(w, "the change may or may not have been made", http.StatusGatewayTimeout)
	case errors.Is(err, partita.ErrUnavailable):
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	default:
		slog.ErrorContext(r.Context(), "a request failed", "route", r.Pattern, "error", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}
