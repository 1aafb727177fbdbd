package pattern

import "slices"

// Covers reports whether p is certain to match every command that other does. It may miss a case,
// but never claims one wrongly.
func (p Pattern) Covers(other Pattern) bool {
	if p.Program != "" && !p.Program.Covers(other.Program) || p.Closed && (!other.Closed || len(p.Words) != len(other.Words)) {
		return false
	}
	return allCovered(p.Variables, other.Variables, Variable.covers) && allCovered(p.Flags, other.Flags, Flag.covers) &&
		wordsCover(p.Words, other.Words)
}

func allCovered[T any](wanted, given []T, covers func(T, T) bool) bool {
	return !slices.ContainsFunc(wanted, func(want T) bool {
		return !slices.ContainsFunc(given, func(have T) bool { return covers(want, have) })
	})
}

func (v Variable) covers(other Variable) bool {
	return v.Name == other.Name && v.Value.Covers(other.Value)
}

func (f Flag) covers(other Flag) bool {
	if f.Negated || other.Negated {
		return f.Negated == other.Negated && f.Value == other.Value && slices.Equal(f.Names, other.Names)
	}
	named := !slices.ContainsFunc(other.Names, func(name string) bool { return !slices.Contains(f.Names, name) })
	return named && (f.Value == other.Value || f.Value != "" && other.Value != "" && f.Value.Covers(other.Value))
}

func wordsCover(wanted, given []Operand) bool {
	for _, want := range wanted {
		i := slices.IndexFunc(given, want.covers)
		if i < 0 || !want.Deep && (i > 0 || given[0].Deep) {
			return false
		}
		given = given[i+1:]
	}
	return true
}

func (w Operand) covers(other Operand) bool {
	if w.Negated || other.Negated {
		return w.Negated == other.Negated && other.Choice.Covers(w.Choice)
	}
	return w.Choice.Covers(other.Choice)
}
