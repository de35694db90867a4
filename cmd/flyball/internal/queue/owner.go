package queue

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// Any user of a machine can reach loopback. So a server that is given no credentials
// admits only the holder of the owner's key, which is a file that only its user can read.
// A client signs a challenge with it, so a server that is not the user's learns no secret.

func ownerKeyFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "flyball", "queue.nk"), err
}

// ownerPublicKey returns the public half of the user's key, which it makes if there is none.
func ownerPublicKey() (string, error) {
	file, err := ownerKeyFile()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(file + ".lock") // two servers may start at once
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	seed, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(seed) == 0 { // a crash may have left it empty
		seed, err = writeSeed(file)
	}
	if err != nil {
		return "", err
	}
	key, err := nkeys.ParseDecoratedUserNKey(seed)
	if err != nil {
		return "", &fs.PathError{Op: "read", Path: file, Err: err}
	}
	return key.PublicKey()
}

func writeSeed(file string) ([]byte, error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return nil, err
	}
	seed, err := key.Seed()
	if err != nil {
		return nil, err
	}
	return seed, os.WriteFile(file, seed, 0o600)
}

// asOwner returns the option that logs in with the user's key.
func asOwner() (nats.Option, error) {
	file, err := ownerKeyFile()
	if err != nil {
		return nil, err
	}
	return nats.NkeyOptionFromSeed(file)
}
