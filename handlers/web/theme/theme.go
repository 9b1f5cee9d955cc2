// Package theme reads an operator's own messages, logo and accent colour from a folder.
package theme

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doorstep-bot/doorstep/locales"
	"github.com/doorstep-bot/doorstep/static"
)

const maxLogoBytes = 256 << 10

// On a dark page, an operator's logo that has no dark version gets the ground that it was drawn for.
const lightPlate = "@media (prefers-color-scheme: dark) { " +
	".brand img { box-sizing: content-box; padding: .2rem; border-radius: .35rem; background: #fff; } }\n"

const accentStyle = ":root { --accent: %s; }\n@media (prefers-color-scheme: dark) { :root { --accent: %s; } }\n"

// Picture is a logo. Its Name is empty if there is none.
type Picture struct {
	Name, Type string
	Body       []byte
}

// Theme is how the pages look and what they say.
type Theme struct {
	Catalog        *locales.Catalog
	Style          []byte
	Logo, DarkLogo Picture
}

// Load returns the built-in theme with the changes in folder, if one is named.
func Load(folder string, languages []string) (Theme, error) {
	t := Theme{Style: static.Style, Logo: Picture{Name: "logo.svg", Type: "image/svg+xml", Body: static.Logo}}
	files, err := t.readFolder(folder)
	if err == nil {
		t.Catalog, err = locales.Load(languages, files)
	}
	if err != nil {
		return t, fmt.Errorf("server.theme or server.languages: %w", err)
	}
	return t, nil
}

// Warning names the theme's unknown messages. It is empty if there are none.
func (t Theme) Warning() string {
	if len(t.Catalog.UnknownKeys) == 0 {
		return ""
	}
	return "server.theme has messages that no page shows: " + strings.Join(t.Catalog.UnknownKeys, ", ")
}

// readFolder takes the logos and colours from a folder and returns its files, or nil if none is named.
func (t *Theme) readFolder(folder string) (fs.FS, error) {
	if folder == "" {
		return nil, nil
	}
	if _, err := os.ReadDir(folder); err != nil {
		return nil, err
	}
	files := os.DirFS(folder)
	return files, errors.Join(t.readLogos(files), t.readColours(files))
}

func (t *Theme) readLogos(files fs.FS) error {
	light, lightErr := readPicture(files, "logo")
	dark, darkErr := readPicture(files, "logo-dark")
	t.DarkLogo = dark
	if light.Name != "" {
		t.Logo = light
	}
	if light.Name != "" && dark.Name == "" {
		t.Style = append(bytes.Clone(t.Style), lightPlate...)
	}
	return errors.Join(lightErr, darkErr)
}

func readPicture(files fs.FS, stem string) (Picture, error) {
	candidates := []Picture{{Name: stem + ".svg", Type: "image/svg+xml"}, {Name: stem + ".png", Type: "image/png"}}
	for _, picture := range candidates {
		body, err := fs.ReadFile(files, picture.Name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if len(body) > maxLogoBytes {
			return Picture{}, fmt.Errorf("%s is larger than %d bytes", picture.Name, maxLogoBytes)
		}
		picture.Body = body
		return picture, err
	}
	return Picture{}, nil
}

func (t *Theme) readColours(files fs.FS) error {
	text, err := fs.ReadFile(files, "theme.toml")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var settings struct {
		Accent *colour `toml:"accent"`
	}
	if err == nil {
		decoded := transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop))
		err = toml.NewDecoder(decoded).DisallowUnknownFields().Decode(&settings)
	}
	if err != nil {
		return fmt.Errorf(`theme.toml may only hold a line such as accent = "#17665a": %w`, err)
	}
	if settings.Accent == nil {
		return nil
	}
	onLight := settings.Accent.readableOn(darkestLightGround, black)
	onDark := settings.Accent.readableOn(lightestDarkGround, white)
	t.Style = fmt.Appendf(bytes.Clone(t.Style), accentStyle, onLight, onDark)
	return nil
}
