package rowauth

import (
	"github.com/jackc/pgx/v5/pgtype"

	"assent/internal/query"
)

// A Subquery is the rows of a table that are read as one column of a larger statement.
type Subquery[T any] struct {
	table *Table[T]
	// Unchecked is filled when the statement runs.
	Unchecked []Row[T]
}

// Subquery has a statement also read the rows that meet an SQL condition, which may end in an order or a locking clause.
func (t *Table[T]) Subquery(b *query.Builder, condition string) *Subquery[T] {
	s := &Subquery[T]{table: t}
	b.Select(`ARRAY(SELECT (`+t.columns+`) FROM `+t.schema.Table+` WHERE `+condition+`)`, s)
	return s
}

// Authentic returns the rows that pass [Table.Check].
func (s *Subquery[T]) Authentic() []T { return s.table.Authentic(s.Unchecked) }

// SetDimensions implements [pgtype.ArraySetter].
func (s *Subquery[T]) SetDimensions(dimensions []pgtype.ArrayDimension) error {
	if len(dimensions) > 0 {
		s.Unchecked = make([]Row[T], dimensions[0].Length)
	}
	return nil
}

// ScanIndex implements [pgtype.ArraySetter].
func (s *Subquery[T]) ScanIndex(i int) any {
	return pgtype.CompositeFields(s.table.Targets(&s.Unchecked[i]))
}

// ScanIndexType implements [pgtype.ArraySetter].
func (*Subquery[T]) ScanIndexType() any { return pgtype.CompositeFields{} }
