package joblog

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
)

// An ID stands for a piece of work. IDs are stored in logs, so a change to how
// they are made needs a new version of workMark.
type ID struct {
	words    uint64 // a hash that leaves out quotes, as each tool has its own way with them
	spelling uint32 // a hash that keeps them
}

// Identify returns the ID of running command with the pieces of stdin as its standard input.
func Identify(command string, stdin ...[]byte) ID {
	hash, size := sha256.New(), 0
	for _, piece := range stdin {
		hash.Write(piece)
		size += len(piece)
	}
	if size == 0 {
		return identify(command, "")
	}
	return identify(command, string(hash.Sum(nil)))
}

// Summary returns the ID that is read from an entry with no Work, which tells
// only the size of its standard input. With none, it is the same as [Identify].
func Summary(command string, sent int) ID {
	if sent == 0 {
		return identify(command, "")
	}
	return identify(command, strconv.Itoa(sent))
}

var (
	// A file named -n is passed as ./-n, but only for as long as it exists.
	dashPath = regexp.MustCompile(`(^|[\s\x00'"<>(])\./-`)
	unquoted = strings.NewReplacer("'", "", `"`, "", `\`, "")
)

func identify(command, stdin string) ID {
	command = strings.ReplaceAll(strings.TrimRight(command, "\r"), "\n", "\x00") // as a log gives it back
	if strings.Contains(command, "./-") {
		command = dashPath.ReplaceAllString(command, "$1-")
	}
	words := sha256.Sum256([]byte(unquoted.Replace(command) + "\n" + stdin))
	spelling := sha256.Sum256([]byte(command))
	return ID{binary.BigEndian.Uint64(words[:]), binary.BigEndian.Uint32(spelling[:])}
}

const (
	// workMark starts a tenth column, which holds IDs in base 64. To parallel it
	// is a comment at the end of the command.
	workMark = "\t#flyball1:"
	idSize   = 12
)

func formatWork(work []ID) string {
	var raw []byte
	for _, id := range work {
		raw = binary.BigEndian.AppendUint64(raw, id.words)
		raw = binary.BigEndian.AppendUint32(raw, id.spelling)
	}
	return workMark + base64.StdEncoding.EncodeToString(raw)
}

// parseWork returns the IDs that follow command, or nil.
func parseWork(command string) (work []ID) {
	at := strings.LastIndex(command, workMark)
	if at < 0 {
		return nil
	}
	raw, err := base64.StdEncoding.DecodeString(command[at+len(workMark):])
	if err != nil {
		return nil
	}
	for ; len(raw) >= idSize; raw = raw[idSize:] {
		work = append(work, ID{binary.BigEndian.Uint64(raw), binary.BigEndian.Uint32(raw[8:])})
	}
	return work
}
