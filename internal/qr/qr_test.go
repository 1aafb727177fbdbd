package qr_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"

	"assent/internal/qr"
)

const link = "https://t.me/assent_example_bot?start=t_0Zq7mV3xK9pLw2RbN8cYd5HsJ1fTgA6e"

func TestPictureIsPlainRGBAndScans(t *testing.T) {
	t.Parallel()
	data, err := qr.PNG(link)
	if err != nil {
		t.Fatal(err)
	}
	if depth, colour, interlace := data[24], data[25], data[28]; depth != 8 || colour != 2 || interlace != 0 {
		t.Errorf("bit depth %d, colour type %d, interlace %d; want 8, 2, 0", depth, colour, interlace)
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	black, white := color.RGBA{A: 255}, color.RGBA{R: 255, G: 255, B: 255, A: 255}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if c := picture.At(x, y); (c != black && c != white) || c != picture.At(x-x%4, y-y%4) {
				t.Fatalf("pixel %d,%d is %v; want the black or white of its module", x, y, c)
			}
		}
	}
	if got := scan(t, picture); got != link {
		t.Errorf("scanned %q, want %q", got, link)
	}
}

func TestTerminalCodeBringsItsOwnColoursAndScans(t *testing.T) {
	t.Parallel()
	text, err := qr.Terminal(link)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	screen := image.NewGray(image.Rect(0, 0, 80*4, len(lines)*8))
	for y, line := range lines {
		line, coloured := strings.CutPrefix(line, "\x1b[38;5;231;48;5;16m")
		line, restored := strings.CutSuffix(line, "\x1b[0m")
		if !coloured || !restored {
			t.Fatalf("line %d does not set white on black and then reset it", y)
		}
		for x, block := range []rune(line) {
			ink := map[rune]image.Rectangle{'█': image.Rect(0, 0, 4, 8), '▀': image.Rect(0, 0, 4, 4), '▄': image.Rect(0, 4, 4, 8)}[block]
			draw.Draw(screen, ink.Add(image.Pt(x*4, y*8)), image.White, image.Point{}, draw.Src)
		}
	}
	if got := scan(t, screen); got != link {
		t.Errorf("scanned %q, want %q", got, link)
	}
}

func TestLinkTooLongForACodeIsAnError(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 4000)
	if _, err := qr.PNG(long); err == nil {
		t.Error("PNG accepted it")
	}
	if _, err := qr.Terminal(long); err == nil {
		t.Error("Terminal accepted it")
	}
}

func BenchmarkPNG(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := qr.PNG(link); err != nil {
			b.Fatal(err)
		}
	}
}

func scan(t *testing.T, picture image.Image) string {
	t.Helper()
	bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
	if err != nil {
		t.Fatal(err)
	}
	result, err := qrcode.NewQRCodeReader().Decode(bitmap, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result.GetText()
}
