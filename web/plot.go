package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"assent/audit"
)

// Plots are SVG in percentages of their box, so that they stretch and their text does not.
const (
	plotLeft, plotRight = 5.0, 100.0
	plotTop, plotBottom = 6.0, 87.0
)

type columnPlot struct {
	Blocks      []plotBlock
	Grid, Dates []tick
}

type plotBlock struct {
	X, Y, Width, Height percent
	Outcome, Title      string
}

type tick struct {
	At    percent
	Label string
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func endings(d audit.Day) int { return d.Confirmed + d.Declined + d.Expired + d.Failed }

// plotDays stacks each day's outcomes in a column.
func plotDays(days []audit.Day) (plot columnPlot) {
	most := 0
	for _, d := range days {
		most = max(most, endings(d))
	}
	top := roundUp(most)
	y := func(n int) percent { return percent(plotBottom - (plotBottom-plotTop)*float64(n)/float64(top)) }
	for _, n := range []int{0, top / 2, top} {
		plot.Grid = append(plot.Grid, tick{y(n), strconv.Itoa(n)})
	}
	pitch := (plotRight - plotLeft) / float64(len(days))
	for i, d := range days {
		left, below := plotLeft+pitch*float64(i), 0
		if every := (len(days) + 4) / 5; i%every == every/2 {
			plot.Dates = append(plot.Dates, tick{percent(left + pitch/2), d.Date.Format("2 Jan")})
		}
		for j, n := range []int{d.Confirmed, d.Declined, d.Expired, d.Failed} {
			if outcome := outcomes[j+1]; n > 0 {
				title := fmt.Sprintf("%s: %d %s", d.Date.Format(time.DateOnly), n, outcome)
				plot.Blocks = append(plot.Blocks, plotBlock{percent(left + pitch*.15), y(below + n), percent(pitch * .7), y(below) - y(below+n), outcome, title})
			}
			below += n
		}
	}
	return plot
}

// roundUp returns an even, round number that is at least n.
func roundUp(n int) int {
	step := 2 * int(math.Pow10(max(len(strconv.Itoa(n))-2, 0)))
	return max((n+step-1)/step, 1) * step
}

type bar struct {
	Label, Amount string
	Width         percent
}

func waitBars(waits [6]int) (bars []bar) {
	most := slices.Max(waits[:])
	for i, label := range []string{"under 1 min", "1 to 5 min", "5 to 15 min", "15 to 60 min", "1 to 4 h", "over 4 h"} {
		if most > 0 {
			bars = append(bars, bar{label, strconv.Itoa(waits[i]), percent(100 * float64(waits[i]) / float64(most))})
		}
	}
	return bars
}

// spendBars takes amounts with the largest first. Those past the tenth share one bar, so that the bars add up to the total.
func spendBars(spends []audit.Cost, label func(name string) string) (bars []bar) {
	const most = 10
	shown, largest := slices.Clone(spends), decimal.Zero
	for i, s := range shown {
		shown[i].Name = cmp.Or(label(s.Name), "(none)")
	}
	if len(shown) > most+1 {
		others := audit.Cost{Name: fmt.Sprint(len(shown)-most, " others")}
		for _, s := range shown[most:] {
			others.Amount = others.Amount.Add(s.Amount)
		}
		shown = append(shown[:most], others)
	}
	for _, s := range shown {
		largest = decimal.Max(largest, s.Amount)
	}
	for i := 0; i < len(shown) && largest.IsPositive(); i++ {
		bars = append(bars, bar{shown[i].Name, money(shown[i].Amount), percent(100 * shown[i].Amount.Div(largest).InexactFloat64())})
	}
	return bars
}

// money writes 6250 as $6,250.00.
func money(usd decimal.Decimal) string {
	whole, cents, _ := strings.Cut(usd.StringFixed(2), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	return "$" + whole + "." + cents
}
