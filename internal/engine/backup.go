package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/engine/storage"
)

const (
	backupSocket = "backup"
	// holderPatience is how long a backup waits for a process that holds the folder
	// and does not answer, as it may be opening or closing it.
	holderPatience = 10 * time.Second
	retryPause     = 100 * time.Millisecond
)

// Backup copies the database in dir, as it is at one moment, to a new or an empty
// folder. Any process may have it open, and go on writing. That process only
// reads for the backup: the files are written by this one.
func Backup(ctx context.Context, dir, to string) error {
	if to == "" {
		return errors.New("a backup needs the name of a folder to go to")
	}
	if _, err := os.Stat(storage.StorePath(dir)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database in %s", dir)
	}
	for start := time.Now(); ; time.Sleep(retryPause) {
		conn, unanswered := Socket{dir, backupSocket}.Dial(ctx)
		if unanswered == nil {
			return receive(ctx, conn, to)
		}
		switch db, err := storage.Open(storage.Options{Dir: dir}); {
		case err == nil:
			return cmp.Or(copyUnheld(ctx, db, to), db.Close())
		case !errors.Is(err, ErrHeld) || ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err)
		case time.Since(start) > holderPatience:
			return fmt.Errorf("%w, which does not answer: %w\n  Stop that process, and take the backup then", err, unanswered)
		}
	}
}

// copyUnheld opens no engine, so a folder of an older format stays one, as its copy does.
func copyUnheld(ctx context.Context, db *storage.DB, to string) error {
	if _, err := readManifest(db); err != nil {
		return db.Explain(err)
	}
	from, into := io.Pipe()
	var exporting sync.WaitGroup
	defer exporting.Wait()
	exporting.Go(func() { into.CloseWithError(db.Export(into)) })
	return receive(ctx, from, to)
}

func receive(ctx context.Context, from io.ReadCloser, to string) error {
	defer from.Close()
	defer context.AfterFunc(ctx, func() { from.Close() })()
	if err := storage.Import(nil, to, from); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

// offerBackups exports the database to whoever connects to its socket. Where a
// folder can have no socket the database works without, and Backup says so.
func (e *Engine) offerBackups(dir string) {
	listener, err := Socket{dir, backupSocket}.Listen(e.closing)
	if err != nil {
		return
	}
	e.background.Go(func() {
		<-e.closing.Done()
		listener.Close()
	})
	e.background.Go(func() {
		for e.closing.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				e.background.Go(func() { e.export(conn) })
			} else if !errors.Is(err, net.ErrClosed) {
				time.Sleep(retryPause)
			}
		}
	})
}

func (e *Engine) export(to io.WriteCloser) {
	defer to.Close()
	defer context.AfterFunc(e.closing, func() { to.Close() })()
	_ = e.db.Export(to) // the other end has gone, or learns of it from the close
}
