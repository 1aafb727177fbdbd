package identity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/passkey"
	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/audit"
)

// MaxDevices is how many passkeys a person can have, and how many subscriptions.
const MaxDevices = 20

var (
	// ErrTooManyDevices means that a person has [MaxDevices] already.
	ErrTooManyDevices = errors.New("the person has too many devices")
	// ErrNoDevice means that a device is unknown, ended or suspended.
	ErrNoDevice = errors.New("no such device")
)

// isDevice is an SQL condition on accounts.
const isDevice = `channel IN ('` + rules.Passkey + `', '` + rules.Push + `')`

// A Device is a passkey or a push subscription: an account that a person registers in a browser.
type Device struct {
	Account
	AddedAt time.Time
	// Usable is unset while it is suspended, or if one of its rows was altered.
	Usable  bool
	details []byte // JSON
}

// A deviceRow is a row of devices.
type deviceRow struct {
	channel, id string
	addedAt     time.Time
	details     []byte
}

var deviceSchema = rowauth.Schema[deviceRow]{
	Table: "devices", Key: []string{"channel", "id"}, Signed: []string{"added_at", "details"},
	Fields: func(r *deviceRow) []any { return []any{&r.channel, &r.id, &r.addedAt, &r.details} },
	Name:   func(r *deviceRow) string { return r.channel + ":" + r.id },
}

// Devices returns a person's devices in a channel, oldest first.
func (s *Store) Devices(ctx context.Context, person, channel string) ([]Device, error) {
	return s.devicesOf(ctx, s.db, person, channel, "")
}

func (s *Store) devicesOf(ctx context.Context, db Querier, person, channel, locking string) ([]Device, error) {
	found, err := s.findDevices(ctx, db, `channel = $1 AND person = $2 `+locking, channel, person)
	return slices.DeleteFunc(found, func(d Device) bool { return d.Channel != channel || d.Person != person }), err
}

// device returns a usable device by its account, or [ErrNoDevice].
func (s *Store) device(ctx context.Context, db Querier, a Account) (Device, error) {
	found, err := s.findDevices(ctx, db, `channel = $1 AND id = $2`, a.Channel, a.ID)
	if err == nil && (len(found) == 0 || !found[0].Is(a) || !found[0].Usable) {
		err = ErrNoDevice
	}
	if err != nil {
		return Device{}, err
	}
	return found[0], nil
}

// findDevices includes altered rows, as unusable: damage to someone's passkey must not let them approve without one.
func (s *Store) findDevices(ctx context.Context, db Querier, condition string, args ...any) (devices []Device, err error) {
	accounts, err := s.accounts.Unchecked(ctx, db, condition, args...)
	if err != nil {
		return nil, fmt.Errorf("read devices: %w", err)
	}
	for _, row := range accounts {
		checked, altered := s.accounts.Check(row)
		if altered == nil && !checked.active {
			continue
		}
		d := Device{Account: row.Unchecked.Account}
		if err := s.readDetails(ctx, db, &d); err != nil {
			return nil, fmt.Errorf("read devices: %w", err)
		}
		d.Usable = altered == nil && checked.usable() && d.details != nil
		devices = append(devices, d)
	}
	slices.SortFunc(devices, func(a, b Device) int { return a.AddedAt.Compare(b.AddedAt) })
	return devices, nil
}

func (s *Store) readDetails(ctx context.Context, db Querier, d *Device) error {
	same := func(r deviceRow) bool { return r.channel == d.Channel && r.id == d.ID }
	row, err := s.devices.Find(ctx, db, same, `channel = $1 AND id = $2`, d.Channel, d.ID)
	if err != nil {
		return ifNoRow(err, nil)
	}
	cipher, err := s.keys.Cipher()
	if err == nil {
		d.AddedAt = row.addedAt
		d.details, err = cipher.Open(nil, nil, row.details, nil)
	}
	return err
}

// addDevice registers the account of an enrolled entry, and logs that entry.
func addDevice[Details passkey.Key | Subscription](ctx context.Context, s *Store, tx pgx.Tx, entry audit.Entry, details Details) error {
	a := Account{Channel: entry.Channel, ID: entry.Account, Name: entry.AccountName, Person: entry.Person}
	switch others, err := s.devicesOf(ctx, tx, a.Person, a.Channel, ""); {
	case err != nil:
		return err
	case len(others) >= MaxDevices:
		return ErrTooManyDevices
	}
	text, encodeErr := json.Marshal(details)
	cipher, cipherErr := s.keys.Cipher()
	if err := errors.Join(encodeErr, cipherErr, s.register(ctx, tx, a)); err != nil {
		return err
	}
	if err := s.devices.Save(ctx, tx, deviceRow{a.Channel, a.ID, after(0), cipher.Seal(nil, nil, text, nil)}); err != nil {
		return err
	}
	return s.log.Append(ctx, tx, entry)
}

// endDevices is for a person who loses an account, since that account may have registered them.
func (s *Store) endDevices(ctx context.Context, tx pgx.Tx, person, reason string) ([]Account, error) {
	return s.dropAccounts(ctx, tx, reason, isDevice+` AND person = $1`, person)
}

// A DeviceEnding is why one device ends, while its person's others go on.
type DeviceEnding string

// The endings.
const (
	Removed DeviceEnding = "removed" // by its person
	Gone    DeviceEnding = "gone"    // says its push service
)

func (s *Store) endDevice(ctx context.Context, tx pgx.Tx, a Account, why DeviceEnding) error {
	_, err := s.dropAccounts(ctx, tx, string(why), `(channel, id, person) = ($1, $2, $3)`, a.Channel, a.ID, a.Person)
	return err
}
