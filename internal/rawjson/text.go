package rawjson

import (
	"encoding/binary"
	"math/bits"
)

// text passes over a string. Plain bytes go eight at a time.
func (s scanner) text(i int) int {
	if s.at(i) != '"' {
		return malformed
	}
	for i++; ; {
		for i+8 <= len(s) {
			if found := specialBytes(binary.LittleEndian.Uint64(s[i:])); found != 0 {
				if i += bits.TrailingZeros64(found) / 8; s[i] == '"' {
					return i + 1
				}
				break
			}
			i += 8
		}
		var state uint64
		if i, state = s.escapes(i); state == closed {
			return i
		} else if state != plain {
			return malformed
		}
	}
}

// specialBytes looks at eight bytes at once. Its lowest set bit lies in the first
// that is a quote, a backslash or a control character; it is 0 if none is.
func specialBytes(w uint64) uint64 {
	const ones = 0x0101010101010101
	return ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones)) &^ w & (0x80 * ones)
}

// The states of an automaton for the inside of a string. Each is the offset of its
// successor in a word of [steps], so that a step is one shift, with no branch to
// mispredict: most results are JSON within a string, with an escape every few bytes.
const (
	broken = iota * 6
	closed
	plain
	escaped
	hex4 // that many digits to come
	hex3
	hex2
	hex1

	stateMask = 63
)

var steps = func() (steps [256]uint64) {
	step := func(from, to uint64, on string) {
		for _, c := range []byte(on) {
			steps[c] = steps[c]&^(stateMask<<from) | to<<from
		}
	}
	for c := range steps {
		if steps[c] = closed << closed; c >= ' ' {
			steps[c] |= plain << plain
		}
	}
	step(plain, closed, `"`)
	step(plain, escaped, `\`)
	step(escaped, plain, `"\/bfnrt`)
	step(escaped, hex4, "u")
	for from, to := range map[uint64]uint64{hex4: hex3, hex3: hex2, hex2: hex1, hex1: plain} {
		step(from, to, "0123456789abcdefABCDEF")
	}
	return steps
}()

// escapes runs the automaton from outside an escape. It stops at the end of the
// string, at a fault, or where the text has become plain again.
func (s scanner) escapes(i int) (end int, state uint64) {
	state = plain
	for calm := 0; i+8 <= len(s); i += 8 {
		w := (*[8]byte)(s[i:])
		next := steps[w[0]] >> (state & stateMask)
		next = steps[w[1]] >> (next & stateMask)
		next = steps[w[2]] >> (next & stateMask)
		next = steps[w[3]] >> (next & stateMask)
		next = steps[w[4]] >> (next & stateMask)
		next = steps[w[5]] >> (next & stateMask)
		next = steps[w[6]] >> (next & stateMask)
		next = steps[w[7]] >> (next & stateMask) & stateMask
		if next <= closed {
			break
		}
		if calm++; specialBytes(binary.LittleEndian.Uint64(w[:])) != 0 {
			calm = 0
		}
		if state = next; calm == 3 {
			return i + 8, state
		}
	}
	for ; state > closed; i++ {
		state = steps[s.at(i)] >> state & stateMask
	}
	return i, state
}
