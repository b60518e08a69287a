package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

const (
	billingSchema = `
		CREATE TABLE usage(event_id UUID PRIMARY KEY, customer TEXT NOT NULL, meter TEXT NOT NULL, ts TIMESTAMPTZ NOT NULL, qty BIGINT NOT NULL);
		CREATE TABLE prices(meter TEXT PRIMARY KEY, unit_price DECIMAL(18,6));
		CREATE TABLE invoices(customer TEXT, period DATE, total DECIMAL(18,2), PRIMARY KEY(customer, period))`
	firstEvents = `INSERT INTO usage VALUES
		('00000000-0000-0000-0000-000000000001', '007', 'api', '2026-02-28 23:30:00Z', 1000),
		('00000000-0000-0000-0000-000000000001', '007', 'api', '2026-02-28 23:30:00Z', 1000),
		('00000000-0000-0000-0000-000000000002', '007', 'gb',  '2026-03-15 12:00:00Z', 5),
		('00000000-0000-0000-0000-000000000003', '007', 'api', '2026-03-31 22:30:00Z', 9000),
		('00000000-0000-0000-0000-000000000004', '008', 'sms', '2026-03-02 08:00:00Z', 1) ON CONFLICT DO NOTHING;
		UPDATE usage SET qty = 7 WHERE event_id = '00000000-0000-0000-0000-000000000002'`
	closeMarch = `BEGIN; DELETE FROM invoices WHERE period = DATE '2026-03-01';
		INSERT INTO invoices SELECT customer, DATE '2026-03-01', round(sum(qty * unit_price), 2) FROM usage JOIN prices USING (meter)
		WHERE date_trunc('month', ts AT TIME ZONE 'Europe/Berlin') = DATE '2026-03-01' GROUP BY customer; COMMIT`
	allInvoices = `SELECT string_agg(customer || ',' || period || ',' || total, chr(10) ORDER BY customer) FROM invoices`

	batchEvents = 500
	customers   = 1000
)

// meters have their prices in millionths.
var meters = []struct {
	name  string
	price int64
}{{"api", 1500}, {"gb", 90_000}, {"sms", 0}}

type usageEvent struct {
	EventID         [16]byte
	Customer, Meter string
	Time            time.Time `cairn:"ts"`
	Qty             int64
}

// A biller delivers events, and works out in Go what the invoices must say.
type biller struct {
	*setup
	store *db.DB
	owed  [customers]int64 // millionths
}

func (b *biller) event(n int, month time.Month) usageEvent {
	e := usageEvent{Customer: fmt.Sprintf("c%04d", n%customers), Meter: meters[n%len(meters)].name, Qty: int64(1 + n%977)}
	binary.BigEndian.PutUint64(e.EventID[:], (uint64(n)+b.seed)*0x9e3779b97f4a7c15)
	e.EventID[14], e.Time = byte(month), time.Date(2026, month, 2, 0, 0, n%(28*86400), 0, time.UTC)
	return e
}

// deliver sends a month's events in batches, each with one in fifty of an earlier batch again.
func (b *biller) deliver(ctx context.Context, events int, month time.Month) error {
	for first := 0; first < events; first += batchEvents {
		var batch []usageEvent
		for n := first; n < min(first+batchEvents, events); n++ {
			batch = append(batch, b.event(n, month))
			if n%50 == 0 {
				batch = append(batch, b.event(n/2, month))
			}
			if month == time.March {
				b.owed[n%customers] += b.event(n, month).Qty * meters[n%len(meters)].price
			}
		}
		args := make([]any, 0, 5*len(batch))
		for _, e := range batch {
			args = append(args, e.EventID, e.Customer, e.Meter, e.Time, e.Qty)
		}
		values := strings.Repeat(", (?, ?, ?, ?, ?)", len(batch))[1:]
		if _, err := b.store.Exec(ctx, "INSERT INTO usage VALUES"+values+" ON CONFLICT DO NOTHING", args...); err != nil {
			return err
		}
	}
	return nil
}

func (b *biller) invoices() string {
	lines := []string{"007,2026-03-01,2.13"}
	for customer, owed := range b.owed {
		cents := (owed + 5000) / 10_000
		lines = append(lines, fmt.Sprintf("c%04d,2026-03-01,%d.%02d", customer, cents/100, cents%100))
	}
	return strings.Join(lines, "\n")
}

// runBilling is usage billing: deliveries that repeat, and a monthly close that must be exact.
func runBilling(ctx context.Context, s *setup) error {
	return using(ctx, s.path("db"), nil, func(store *db.DB) error {
		b, events := &biller{setup: s, store: store}, max(s.scaled(10_000_000), len(meters)*customers)
		if err := b.start(ctx); err != nil {
			return err
		}
		if err := b.deliver(ctx, events, time.March); err != nil {
			return err
		}
		s.logf("delivered %d events", events)
		if _, err := store.Exec(ctx, closeMarch); err != nil {
			return err
		}
		return errors.Join(expect(ctx, store, events+4, "SELECT count(*) FROM usage"), b.closeDuringIngest(ctx, events/10), b.export(ctx))
	})
}

func (b *biller) start(ctx context.Context) error {
	if err := os.WriteFile(b.path("prices.csv"), []byte("\uFEFFmeter;unit_price\r\napi;0,0015\r\ngb;0,09\r\n"), 0o600); err != nil {
		return err
	}
	_, created := b.store.Exec(ctx, billingSchema)
	_, imported := b.store.Import(ctx, "prices", []string{b.path("prices.csv")}, nil)
	_, closed := b.store.Exec(ctx, firstEvents+";"+closeMarch)
	return errors.Join(created, imported, closed,
		expect(ctx, b.store, "007,2026-03-01,2.13", allInvoices),
		expect(ctx, b.store, "sms", "SELECT DISTINCT u.meter FROM usage u LEFT JOIN prices p ON p.meter = u.meter WHERE p.meter IS NULL"),
		expect(ctx, b.store, true, "SELECT total - lag(total) OVER (PARTITION BY customer ORDER BY period) IS NULL FROM invoices"))
}

// closeDuringIngest closes March again, and takes a backup, while April's events come and readers look.
func (b *biller) closeDuringIngest(ctx context.Context, events int) error {
	want := b.invoices()
	var writers, readers errgroup.Group
	writers.Go(func() error { return b.deliver(ctx, events, time.April) })
	writers.Go(func() error {
		_, err := b.store.Exec(ctx, closeMarch+";"+closeMarch)
		return err
	})
	writers.Go(func() error { return b.store.Backup(ctx, b.path("backup")) })
	writing, stop := context.WithCancel(ctx)
	readers.Go(func() (err error) {
		for err == nil && pause(writing, time.Millisecond) {
			err = expect(ctx, b.store, want, allInvoices)
		}
		return err
	})
	err := writers.Wait()
	stop()
	return errors.Join(err, readers.Wait(), using(ctx, b.path("backup"), &db.Options{MustExist: true}, func(restored *db.DB) error {
		asCopied := expect(ctx, restored, want, allInvoices)
		_, err := restored.Exec(ctx, closeMarch)
		return errors.Join(asCopied, err, expect(ctx, restored, want, allInvoices))
	}))
}

func (b *biller) export(ctx context.Context) error {
	if _, err := b.store.Export(ctx, q.Table("invoices").Sort(q.Col("customer")), b.path("invoices.csv"), nil); err != nil {
		return err
	}
	text, err := os.ReadFile(b.path("invoices.csv"))
	if err == nil && string(text) != "customer,period,total\n"+b.invoices()+"\n" {
		err = fmt.Errorf("the exported invoices are wrong: %.200q", text)
	}
	return err
}
