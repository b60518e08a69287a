package main

import (
	"fmt"
	"html"
	"io"
	"math"
)

// The chart's measures, in pixels.
const (
	chartWidth  = 760
	plotLeft    = 190
	plotRight   = chartWidth - 60
	barPitch    = 15
	panelHeader = 46
	chartHeader = 30
)

const winColor, lossColor = "#2b6cb0", "#c53030"

// A logAxis runs between two powers of two, given by their exponents.
type logAxis struct{ least, greatest float64 }

func axisFor(reports []*report) logAxis {
	axis := logAxis{-1, 2}
	for _, r := range reports {
		for _, o := range r.Outcomes {
			if o.Error == "" {
				axis = logAxis{min(axis.least, math.Floor(math.Log2(o.Ratio))), max(axis.greatest, math.Ceil(math.Log2(o.Ratio)))}
			}
		}
	}
	return axis
}

func (a logAxis) x(ratio float64) float64 {
	return plotLeft + (plotRight-plotLeft)*(math.Log2(ratio)-a.least)/(a.greatest-a.least)
}

func panelHeight(r *report) int { return panelHeader + barPitch*len(r.Outcomes) }

// drawChart writes an SVG picture with a bar for each query, which points left if Cairn is the slower.
func drawChart(w io.Writer, reports []*report) {
	height := chartHeader + barPitch
	for _, r := range reports {
		height += panelHeight(r)
	}
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="11">`+"\n", chartWidth, height)
	fmt.Fprintln(w, `<rect width="100%" height="100%" fill="white"/>`)
	drawText(w, 10, 20, `font-size="13"`, "DuckDB's time over Cairn's, on a log scale. Bars to the left of 1× are losses.")
	axis, top := axisFor(reports), chartHeader
	for _, r := range reports {
		drawPanel(w, r, axis, top)
		top += panelHeight(r)
	}
	fmt.Fprintln(w, "</svg>")
}

// drawPanel draws one suite: a grid line at each power of two, and for each query a bar from the ratio 1 to its own.
func drawPanel(w io.Writer, r *report, axis logAxis, top int) {
	drawText(w, 10, top+22, `font-size="13" font-weight="bold"`, fmt.Sprintf("%s: %.2f× (geometric mean)", r.title(), r.Ratio))
	y, even := top+panelHeader, axis.x(1)
	for exponent := axis.least; exponent <= axis.greatest; exponent++ {
		x, color, label := axis.x(math.Exp2(exponent)), "#ddd", fmt.Sprintf("%g×", math.Exp2(exponent))
		if exponent == 0 {
			color = "#333"
		} else if exponent < 0 {
			label = fmt.Sprintf("1/%g", math.Exp2(-exponent))
		}
		fmt.Fprintf(w, `<path d="M%.1f %dV%d" stroke="%s"/>`+"\n", x, y-3, top+panelHeight(r), color)
		drawText(w, x, y-7, `text-anchor="middle" fill="#555"`, label)
	}
	for _, o := range r.Outcomes {
		drawText(w, plotLeft-8, y+10, `text-anchor="end"`, o.Name)
		if o.Error != "" {
			drawText(w, even+4, y+10, `fill="`+lossColor+`"`, "failed")
		} else {
			x, color := axis.x(o.Ratio), winColor
			if o.Ratio < 1 {
				color = lossColor
			}
			fmt.Fprintf(w, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", min(x, even), y+1, math.Abs(x-even), barPitch-4, color)
			drawText(w, max(x, even)+4, y+10, `fill="`+color+`"`, fmt.Sprintf("%.2f", o.Ratio))
		}
		y += barPitch
	}
}

func drawText(w io.Writer, x float64, y int, attributes, text string) {
	fmt.Fprintf(w, `<text x="%.1f" y="%d" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(text))
}
