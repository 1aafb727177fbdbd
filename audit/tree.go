package audit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/bits"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

// An edge is the right edge of a tree, which is enough to extend it: the hashes of its complete subtrees, largest first.
type edge struct {
	size   int64
	hashes []tlog.Hash
}

// add appends a leaf, and returns the joined hashes of the subtrees that it completes.
func (e *edge) add(hash tlog.Hash) (parents []byte) {
	parents = []byte{}
	for n := e.size; n&1 == 1; n >>= 1 {
		last := len(e.hashes) - 1
		hash, e.hashes = tlog.NodeHash(e.hashes[last], hash), e.hashes[:last]
		parents = append(parents, hash[:]...)
	}
	e.size, e.hashes = e.size+1, append(e.hashes, hash)
	return parents
}

func (e *edge) tree() tlog.Tree {
	if e.size == 0 {
		return tlog.Tree{Hash: sha256.Sum256(nil)}
	}
	root := e.hashes[len(e.hashes)-1]
	for _, left := range slices.Backward(e.hashes[:len(e.hashes)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return tlog.Tree{N: e.size, Hash: root}
}

// A leafRange is the leaves from lo up to, but not including, hi.
type leafRange struct{ lo, hi int64 }

// split divides a range of two leaves or more as RFC 6962 does.
func (s leafRange) split() (left, right leafRange) {
	mid := s.lo + 1<<(bits.Len64(uint64(s.hi-s.lo-1))-1)
	return leafRange{s.lo, mid}, leafRange{mid, s.hi}
}

// cover returns, left to right, the complete subtrees that make up s when each of the ascending
// positions is a subtree by itself. With no positions that is the edge of s.
func (s leafRange) cover(into []leafRange, positions []int64) []leafRange {
	size := s.hi - s.lo
	if size == 0 {
		return into
	}
	if size == 1 || len(positions) == 0 && size&(size-1) == 0 {
		return append(into, s)
	}
	left, right := s.split()
	n, _ := slices.BinarySearch(positions, right.lo)
	return right.cover(left.cover(into, positions[:n]), positions[n:])
}

// An inclusion proves that some leaves are in a tree. It is their RFC 6962 inclusion proofs with
// every hash left out that can be computed from the rest.
type inclusion struct {
	Positions []int64     `json:"positions"`
	Leaves    []tlog.Hash `json:"leaves"`
	// Others are the hashes of the subtrees around and between the leaves, left to right.
	Others []tlog.Hash `json:"others"`
}

// gaps returns the subtrees whose hashes belong in Others.
func (p inclusion) gaps(size int64) []leafRange {
	return slices.DeleteFunc(leafRange{0, size}.cover(nil, p.Positions), func(s leafRange) bool {
		_, isLeaf := slices.BinarySearch(p.Positions, s.lo)
		return isLeaf
	})
}

// proves reports whether every leaf is at its position in tree. Any input is safe.
func (p inclusion) proves(tree tlog.Tree) bool {
	previous := int64(-1)
	for _, position := range p.Positions {
		if position <= previous || position >= tree.N {
			return false
		}
		previous = position
	}
	if previous < 0 || len(p.Leaves) != len(p.Positions) || len(p.Others) != len(p.gaps(tree.N)) {
		return false
	}
	return p.fold(leafRange{0, tree.N}) == tree.Hash
}

// fold returns the hash of s, consuming the part of p that lies in it.
func (p *inclusion) fold(s leafRange) (hash tlog.Hash) {
	size, hasLeaf := s.hi-s.lo, len(p.Positions) > 0 && p.Positions[0] < s.hi
	switch {
	case hasLeaf && size == 1:
		hash, p.Leaves, p.Positions = p.Leaves[0], p.Leaves[1:], p.Positions[1:]
	case !hasLeaf && size&(size-1) == 0:
		hash, p.Others = p.Others[0], p.Others[1:]
	default:
		left, right := s.split()
		hash = p.fold(left)
		hash = tlog.NodeHash(hash, p.fold(right))
	}
	return hash
}

// A querier is a pool or a database transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// readHashes returns the stored hashes of complete subtrees, unverified. One that is missing reads as
// zero, which matches no checkpoint.
func readHashes(ctx context.Context, db querier, subtrees []leafRange) ([]tlog.Hash, error) {
	lasts, levels := make([]int64, len(subtrees)), make([]int, len(subtrees))
	for i, s := range subtrees {
		lasts[i], levels[i] = s.hi-1, bits.TrailingZeros64(uint64(s.hi-s.lo))
	}
	rows, _ := db.Query(ctx, `SELECT (SELECT substr(hash || parents, 32*s.level + 1, 32) FROM audit_leaves WHERE position = s.last LIMIT 1)
		FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY s(last, level, n) ORDER BY s.n`, lasts, levels)
	hashes, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (tlog.Hash, error) {
		var stored []byte
		err := row.Scan(&stored)
		return toHash(stored), err
	})
	if err != nil {
		return nil, fmt.Errorf("read the audit log's tree: %w", err)
	}
	return hashes, nil
}

func toHash(stored []byte) (hash tlog.Hash) {
	if len(stored) == len(hash) {
		copy(hash[:], stored)
	}
	return hash
}
