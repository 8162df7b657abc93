package search

import (
	"encoding/binary"
	"hash/crc32"
	"math"
)

// vector is an embedding, scaled to length one.
type vector []float32

// unit scales values to length one. It returns nil if they have no direction.
func unit(values []float64) vector {
	var squares float64
	for _, value := range values {
		squares += value * value
	}
	length := math.Sqrt(squares)
	if length == 0 || math.IsInf(length, 0) {
		return nil
	}
	v := make(vector, len(values))
	for i, value := range values {
		v[i] = float32(value / length)
	}
	return v
}

// dot keeps four sums, so that each addition need not wait for the one before.
func (v vector) dot(w vector) float32 {
	var a, b, c, d float32
	for ; len(v) >= 4 && len(w) >= 4; v, w = v[4:], w[4:] {
		a += v[0] * w[0]
		b += v[1] * w[1]
		c += v[2] * w[2]
		d += v[3] * w[3]
	}
	for i := range v {
		a += v[i] * w[i]
	}
	return a + b + c + d
}

// encode returns the values, little-endian, and their checksum.
func (v vector) encode() []byte {
	data := make([]byte, 0, 4*len(v)+crc32.Size)
	for _, value := range v {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decodeVector returns nil unless data is all that encode wrote.
func decodeVector(data []byte) vector {
	end := len(data) - crc32.Size
	if end <= 0 || end%4 != 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil
	}
	v := make(vector, end/4)
	for i := range v {
		v[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return v
}
