package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"
)

// A backup stream is:
//
//	"Cairn backup, format 1\n"
//	length of the header   4 bytes, big-endian
//	header                 JSON
//	SHA-256 of all that    the backup's id
//	for each file          its bytes from Kept up to Size
//	SHA-256 of those
//
// It is no archive that other tools unpack, since their result would look like a database whether or not it is whole.
const (
	streamMagic    = "Cairn backup, format 1\n"
	maxHeaderBytes = 256 << 20 // over a million files
)

// A backupHeader lists all files of the database, also those that an increment leaves out.
type backupHeader struct {
	Taken  time.Time
	Format int
	// Parent is the id of the backup that this one is an increment of, or empty.
	Parent      string    `json:",omitzero"`
	ParentTaken time.Time `json:",omitzero"`
	Files       []backupFile
}

type backupFile struct {
	Name string
	Size int64
	// Kept is how many bytes the parent has already: none, or all of its file of this name.
	Kept int64 `json:",omitzero"`
	// Stamp tells this file from others of its name and size.
	Stamp string
}

// A mark is the start of a stream, up to its id. It is all that an increment needs of its parent.
type mark struct {
	backupHeader
	id      string
	encoded []byte
}

func (h backupHeader) seal() (*mark, error) {
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	encoded := append(binary.BigEndian.AppendUint32([]byte(streamMagic), uint32(len(text))), text...)
	sum := sha256.Sum256(encoded)
	return &mark{h, hex.EncodeToString(sum[:]), append(encoded, sum[:]...)}, nil
}

var errCutShort = errors.New("it is cut short")

// copyExactly copies n bytes.
func copyExactly(w io.Writer, r io.Reader, n int64) error {
	_, err := io.CopyN(w, r, n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

// readMark reads no further than the mark's end.
func readMark(r io.Reader) (*mark, error) {
	var read bytes.Buffer
	err := copyExactly(&read, r, int64(len(streamMagic))+4)
	if start := read.Bytes()[:min(read.Len(), len(streamMagic))]; string(start) != streamMagic[:len(start)] {
		return nil, fmt.Errorf("it does not start with %q", streamMagic)
	}
	if err != nil {
		return nil, err
	}
	start, length := read.Len(), int(binary.BigEndian.Uint32(read.Bytes()[len(streamMagic):]))
	if length > maxHeaderBytes {
		return nil, errors.New("its header is damaged")
	}
	if err := copyExactly(&read, r, int64(length)+sha256.Size); err != nil {
		return nil, err
	}
	m := &mark{encoded: read.Bytes()}
	sum := sha256.Sum256(m.encoded[:start+length])
	if !bytes.HasSuffix(m.encoded, sum[:]) || json.Unmarshal(m.encoded[start:start+length], &m.backupHeader) != nil {
		return nil, errors.New("its header is damaged")
	}
	m.id = hex.EncodeToString(sum[:])
	return m, m.validate()
}

var markerName = regexp.MustCompile(`^marker\.(manifest\.\d+\.MANIFEST-\d+|format-version\.\d+\.\d+)$`)

// validate admits only the names that Pebble gives, so none can lead out of a directory.
func (h *backupHeader) validate() error {
	if h.Format < oldestFormat || h.Format > currentFormat {
		return fmt.Errorf("its database has format %d, and this version of Cairn reads only formats %d to %d", h.Format, oldestFormat, currentFormat)
	}
	seen := map[string]bool{}
	for _, f := range h.Files {
		switch name := f.Name; {
		case !sstableFiles.has(name) && !logFiles.has(name) && !manifestFiles.has(name) && !optionsFiles.has(name) && !markerName.MatchString(name):
			return fmt.Errorf("it has the path %q, which is no file of a database", name)
		case seen[name] || f.Kept < 0 || f.Kept > f.Size:
			return fmt.Errorf("its entry for %s is impossible", name)
		}
		seen[f.Name] = true
	}
	return nil
}

// byName returns no files for a nil mark.
func (m *mark) byName() map[string]backupFile {
	files := map[string]backupFile{}
	if m != nil {
		for _, f := range m.Files {
			files[f.Name] = f
		}
	}
	return files
}
