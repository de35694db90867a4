package page

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// numbers are written to a precision that keeps the page small, and as null where
// JSON has no such number.
type numbers struct {
	values  []float64
	figures int
}

const (
	valueFigures = 5
	timeFigures  = 9 // milliseconds in a log of ten days
)

func (n numbers) MarshalJSON() ([]byte, error) {
	text := []byte{'['}
	for i, v := range n.values {
		if i > 0 {
			text = append(text, ',')
		}
		if finite(v) {
			text = strconv.AppendFloat(text, v, 'g', n.figures, 64)
		} else {
			text = append(text, "null"...)
		}
	}
	return append(text, ']'), nil
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// MarshalJSON writes p as the page's script reads it.
func (p Point) MarshalJSON() ([]byte, error) {
	return numbers{[]float64{float64(p.Count), p.Speedup, p.Low, p.High}, timeFigures}.MarshalJSON()
}

// MarshalJSON writes s as the page's script reads it, with each distinct note once.
func (s Series) MarshalJSON() ([]byte, error) {
	switch {
	case len(s.Values) != len(s.Times), len(s.Notes) > 0 && len(s.Notes) != len(s.Times):
		return nil, fmt.Errorf("series %q has %d times, %d values and %d notes", s.Name, len(s.Times), len(s.Values), len(s.Notes))
	case !slices.IsSorted(s.Times), slices.ContainsFunc(s.Times, func(t float64) bool { return !finite(t) }):
		return nil, fmt.Errorf("series %q has times out of order", s.Name)
	}
	texts, notes, known := []string{}, []int{}, map[string]int{}
	for _, note := range s.Notes {
		if _, ok := known[note]; !ok {
			known[note] = len(texts)
			texts = append(texts, note)
		}
		notes = append(notes, known[note])
	}
	return json.Marshal(struct {
		Name     string   `json:"name"`
		Style    Style    `json:"style"`
		Group    string   `json:"group"`
		Times    numbers  `json:"times"`
		Values   numbers  `json:"values"`
		Notes    []int    `json:"notes"`
		Texts    []string `json:"texts"`
		Moves    []Move   `json:"moves,omitempty"`
		Unlisted int      `json:"unlisted,omitempty"`
	}{s.Name, s.Style, s.Group, numbers{s.Times, timeFigures}, numbers{s.Values, valueFigures}, notes, texts, s.Moves, s.Unlisted})
}
