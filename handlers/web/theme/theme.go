// Package theme reads an operator's own messages, logo and accent colour from a folder.
package theme

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pelletier/go-toml/v2"

	"github.com/doorstep-bot/doorstep/locales"
	"github.com/doorstep-bot/doorstep/static"
)

const maxLogoBytes = 256 << 10

// On a dark page, an operator's logo that has no twin gets the ground that it was drawn for.
const lightPlate = "@media (prefers-color-scheme: dark) { .brand img { box-sizing: content-box; padding: .2rem; border-radius: .35rem; background: #fff; } }\n"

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
	var files fs.FS
	var err error
	if folder != "" {
		files = os.DirFS(folder)
		if _, err = os.ReadDir(folder); err == nil {
			err = errors.Join(t.readLogos(files), t.readColours(files))
		}
	}
	if err == nil {
		t.Catalog, err = locales.Load(languages, files)
	}
	if err != nil {
		return t, fmt.Errorf("server.theme or server.languages: %w", err)
	}
	return t, nil
}

func (t *Theme) readLogos(files fs.FS) error {
	light, lightErr := readPicture(files, "logo")
	dark, darkErr := readPicture(files, "logo-dark")
	if t.DarkLogo = dark; light.Name != "" {
		t.Logo = light
	}
	if light.Name != "" && dark.Name == "" {
		t.Style = append(bytes.Clone(t.Style), lightPlate...)
	}
	return errors.Join(lightErr, darkErr)
}

func readPicture(files fs.FS, stem string) (Picture, error) {
	for _, picture := range []Picture{{Name: stem + ".svg", Type: "image/svg+xml"}, {Name: stem + ".png", Type: "image/png"}} {
		var err error
		if picture.Body, err = fs.ReadFile(files, picture.Name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if len(picture.Body) > maxLogoBytes {
			return Picture{}, fmt.Errorf("%s is larger than %d bytes", picture.Name, maxLogoBytes)
		}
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
		err = toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff")))).DisallowUnknownFields().Decode(&settings)
	}
	if err != nil {
		return fmt.Errorf(`theme.toml may only hold a line such as accent = "#17665a": %w`, err)
	}
	if accent := settings.Accent; accent != nil {
		t.Style = fmt.Appendf(bytes.Clone(t.Style), ":root { --accent: %s; }\n@media (prefers-color-scheme: dark) { :root { --accent: %s; } }\n",
			accent.readableOn(darkestLightGround, black), accent.readableOn(lightestDarkGround, white))
	}
	return nil
}
