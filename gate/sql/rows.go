package sql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A reach says how many rows a condition may match.
type reach int

const (
	noRows reach = iota
	namedRows
	manyRows
	allRows
)

func (r reach) effect(deletes bool) Effect {
	if deletes {
		return [...]Effect{"", Edit, DeleteMany, DeleteAll}[r]
	}
	return [...]Effect{"", Edit, UpdateMany, UpdateAll}[r]
}

// rowsEffect reads a DELETE or an UPDATE.
func (r *reader) rowsEffect(ts tokens) Effect {
	deletes := ts[0].is("DELETE")
	head, where, filtered := ts[1:].cut("WHERE")
	target, assignments, assigns := head.skip("LOW_PRIORITY QUICK IGNORE OR REPLACE FROM ONLY").cut("SET")
	if len(target) == 0 || !deletes && !assigns {
		return ""
	}
	target, _, _ = target.cut("RETURNING")
	joined := target.has("USING JOIN FROM ,") || assignments.has("FROM")
	if !joined && !target.has(".") && r.isTemporary(target.at(0)) {
		return ""
	}
	rows := allRows
	if filtered {
		table, _ := target.qualifiedName()
		where, _, _ = where.cut("RETURNING ORDER LIMIT")
		rows = whereClause{r.dialect, strings.ToUpper(table.value)}.reach(where)
	}
	if rows == namedRows && joined || rows == allRows && (ts.has("LIMIT TOP JOIN") || target.at(0).kind == parameter && len(target) > 1) {
		rows = manyRows // in a join, the key may be the other table's
	}
	return rows.effect(deletes)
}

// A whereClause evaluates the WHERE clause of a statement on one table.
type whereClause struct {
	dialect Dialect
	table   string
}

func (c whereClause) reach(ts tokens) reach {
	or := "OR"
	if c.dialect == MySQL {
		or = "OR XOR ||"
	}
	widest := noRows
	for _, alternative := range ts.operands(or) {
		narrowest := allRows
		for _, term := range alternative.operands("AND") {
			narrowest = min(narrowest, c.term(term))
		}
		widest = max(widest, narrowest)
	}
	return widest
}

// operands splits an expression at an operator, except within CASE, brackets or BETWEEN.
func (ts tokens) operands(operator string) (parts []tokens) {
	start, depth, between := 0, 0, false
	for i, t := range ts {
		switch {
		case t.is("CASE ["):
			depth++
		case t.is("END ]") && depth > 0:
			depth--
		case depth > 0:
		case t.is("BETWEEN"):
			between = true
		case t.is("AND") && between:
			between = false
		case t.is(operator):
			parts, start = append(parts, ts[start:i]), i+1
		}
	}
	return append(parts, ts[start:])
}

// term reads a condition with no AND or OR at its top.
func (c whereClause) term(ts tokens) reach {
	if ts.at(0).is("NOT") {
		if !ts.at(1).is("NOT") && c.term(ts[1:]) == noRows {
			return allRows
		}
		return manyRows
	}
	if len(ts) == 1 {
		return c.singleToken(ts[0])
	}
	if len(ts) == 3 && ts[0].kind == number && ts[2].kind == number {
		return compare(ts[0], ts[1], ts[2])
	}
	if left, right, ok := ts.cut("= == >= <="); ok && len(left) > 0 && slices.EqualFunc(left, right, sameToken) {
		return allRows
	}
	column, rest := ts.qualifiedName()
	key := column.isName() && isKey(column.value, c.table)
	switch operator, operand := rest.at(0), rest.at(1); {
	case key && operator.is("= ==") && isValue(rest[1:]):
		return namedRows
	case key && operator.is("IN") && len(rest) == 2 && operand.kind == group &&
		!slices.ContainsFunc(operand.inner.operands(","), func(item tokens) bool { return !isValue(item) }):
		return namedRows
	case key && len(rest) == 3 && operator.is("IS") && rest.hasPair("NOT", "NULL"),
		len(rest) == 2 && operator.is("LIKE ILIKE") && operand.kind == text && operand.value == "%":
		return allRows
	}
	return manyRows
}

func (c whereClause) singleToken(t token) reach {
	switch {
	case t.kind == group && !t.inner.at(0).is("SELECT WITH VALUES TABLE"):
		return c.reach(t.inner)
	case t.is("FALSE"), t.kind == number && t.value == "0":
		return noRows
	case t.is("TRUE"), t.kind == number:
		return allRows
	}
	return manyRows
}

// compare works out a comparison of two whole numbers.
func compare(left, operator, right token) reach {
	a, errLeft := strconv.Atoi(left.value)
	b, errRight := strconv.Atoi(right.value)
	switch trueFor := [...]string{"< <= <> !=", "= == <= >=", "> >= <> !="}; {
	case errLeft != nil || errRight != nil || !operator.is(strings.Join(trueFor[:], " ")):
		return manyRows
	case operator.is(trueFor[cmp.Compare(a, b)+1]):
		return allRows
	}
	return noRows
}

func sameToken(a, b token) bool {
	return a.kind == b.kind && a.value == b.value && a.kind != group && a.kind != parameter
}

// isValue reports whether ts are one value, perhaps with a cast. Zero is left out because in MySQL
// nearly every string equals it.
func isValue(ts tokens) bool {
	if len(ts) == 3 && ts[1].is("::") {
		ts = ts[:1]
	}
	t := ts.at(0)
	return len(ts) == 1 && (t.kind == text || t.kind == parameter || t.kind == number && strings.Trim(t.value, "0.") != "")
}

// isKey guesses from a column's name that each of its values names one row. In the table ORDERS that
// is true of id and order_id, and not of customer_id.
func isKey(column, table string) bool {
	column = strings.ToUpper(column)
	if among(column, "ID _ID PK UUID GUID UID ROWID CTID KEY SLUG SKU TOKEN EMAIL USERNAME LOGIN NAME") {
		return true
	}
	subject, ok := strings.CutSuffix(column, "ID")
	subject = strings.TrimSuffix(subject, "_")
	return ok && slices.Contains([]string{subject, subject + "S", subject + "ES", strings.TrimSuffix(subject, "Y") + "IES"}, table)
}
