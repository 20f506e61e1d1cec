// BadgerDB over HTTP.
//
//	badger fill FOLDER KEYS           makes the database
//	badger time FOLDER KEYS COUNT...  prints the ns that reading each COUNT of entries takes
//	badger fasthttp FOLDER KEYS       serves the socket that is standard input
//	badger net/http FOLDER KEYS       does the same with the standard library's server
//
// GET /ID/COUNT reads COUNT entries from a key that ID picks, and answers with the size of their values.
package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dgraph-io/badger"
	"github.com/valyala/fasthttp"

	"nudge/bench/programs/internal/must"
)

const valueSize = 16

type store struct {
	db   *badger.DB
	keys uint64
}

func key(index uint64) []byte {
	return binary.BigEndian.AppendUint64(nil, index)
}

func (s store) fill() {
	batch := s.db.NewWriteBatch()
	value := make([]byte, valueSize)
	for index := range s.keys {
		must.Succeed(batch.Set(key(index), value))
	}
	must.Succeed(batch.Flush())
}

func (s store) read(id, count uint64) (size uint64) {
	first := key((id * 0x9e3779b97f4a7c15 >> 20) % (s.keys - count))
	add := func(value []byte) error {
		size += uint64(len(value))
		return nil
	}
	must.Succeed(s.db.View(func(txn *badger.Txn) error {
		if count == 1 {
			return must.Have(txn.Get(first)).Value(add)
		}
		entries := txn.NewIterator(badger.IteratorOptions{})
		defer entries.Close()
		for entries.Seek(first); count > 0; entries.Next() {
			must.Succeed(entries.Item().Value(add))
			count--
		}
		return nil
	}))
	return size
}

func (s store) answer(path string) []byte {
	first, second, _ := strings.Cut(path[1:], "/")
	id, badID := strconv.ParseUint(first, 10, 64)
	count, badCount := strconv.ParseUint(second, 10, 64)
	must.Succeed(errors.Join(badID, badCount))
	return append(strconv.AppendUint(nil, s.read(id, count), 10), '\n')
}

func (s store) medianTime(count uint64) time.Duration {
	times := make([]time.Duration, 201)
	for id := range times {
		start := time.Now()
		s.read(uint64(id), count)
		times[id] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// warmUp maps every page of the tables.
func (s store) warmUp() {
	s.read(0, s.keys-1)
}

func listen() net.Listener {
	listener := must.Have(net.FileListener(os.Stdin))
	fmt.Println("ready")
	return listener
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: badger JOB FOLDER KEYS [COUNT]")
	}
	job := os.Args[1]
	options := badger.DefaultOptions(os.Args[2]).WithReadOnly(job != "fill").
		WithSyncWrites(false).WithLogger(nil).WithEventLogging(false)
	s := store{must.Have(badger.Open(options)), must.Have(strconv.ParseUint(os.Args[3], 10, 64))}
	switch job {
	case "fill":
		s.fill()
		must.Succeed(s.db.Close())
	case "time":
		s.warmUp()
		for _, count := range os.Args[4:] {
			fmt.Println(s.medianTime(must.Have(strconv.ParseUint(count, 10, 64))).Nanoseconds())
		}
	case "fasthttp":
		s.warmUp()
		log.Fatal(fasthttp.Serve(listen(), func(request *fasthttp.RequestCtx) {
			request.SetBody(s.answer(string(request.Path())))
		}))
	case "net/http":
		s.warmUp()
		log.Fatal(http.Serve(listen(), http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
			out.Write(s.answer(request.URL.Path))
		})))
	default:
		log.Fatalf("there is no job %q", job)
	}
}
