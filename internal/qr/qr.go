// Package qr draws a link as a QR code, for a picture or a terminal.
package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"strings"
	"sync"

	"github.com/skip2/go-qrcode"
)

const pixelsPerModule = 4

var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(buffers)}

// PNG draws link black on white, as 8-bit RGB without interlacing and with a whole number of
// pixels per module. Veriqa's Claude Code plugin reads the modules back and accepts nothing else.
func PNG(link string) ([]byte, error) {
	code, err := encode(link)
	if err != nil {
		return nil, err
	}
	dark := code.Bitmap() // with the quiet zone
	side := len(dark) * pixelsPerModule
	// An opaque RGBA image is what makes the encoder choose RGB.
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	module := image.Rect(0, 0, pixelsPerModule, pixelsPerModule)
	for y, row := range dark {
		for x, set := range row {
			if set {
				draw.Draw(picture, module.Add(image.Pt(x, y).Mul(pixelsPerModule)), image.Black, image.Point{}, draw.Src)
			}
		}
	}
	var out bytes.Buffer
	if err := encoder.Encode(&out, picture); err != nil {
		return nil, fmt.Errorf("encode QR code: %w", err)
	}
	return out.Bytes(), nil
}

// Colours 16 and 231 are pure black and white under every theme; the first sixteen are the theme's own.
const (
	whiteOnBlack = "\x1b[38;5;231;48;5;16m"
	reset        = "\x1b[0m"
)

// Terminal draws link in half blocks, two modules to a character, each line ending in a newline.
// It sets its own colours, so it scans on dark and light terminals alike.
func Terminal(link string) (string, error) {
	code, err := encode(link)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for line := range strings.Lines(code.ToSmallString(false)) {
		out.WriteString(whiteOnBlack + strings.TrimSuffix(line, "\n") + reset + "\n")
	}
	return out.String(), nil
}

// encode uses the least error correction: a screen has no smudges, and fewer modules fit a small terminal.
func encode(link string) (*qrcode.QRCode, error) {
	code, err := qrcode.New(link, qrcode.Low)
	if err != nil {
		return nil, fmt.Errorf("make QR code: %w", err)
	}
	return code, nil
}

// buffers reuses the encoder's compressor, which is about a megabyte, between pictures.
type buffers struct{ pool sync.Pool }

func (b *buffers) Put(buffer *png.EncoderBuffer) { b.pool.Put(buffer) }

func (b *buffers) Get() *png.EncoderBuffer {
	buffer, _ := b.pool.Get().(*png.EncoderBuffer)
	return buffer
}
