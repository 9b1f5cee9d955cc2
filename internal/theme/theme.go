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

// Theme is how the pages look and what they say.
type Theme struct {
	Catalog            *locales.Catalog
	Style, Logo        []byte
	LogoName, LogoType string
}

// Load returns the built-in theme with the changes in folder, if one is named.
func Load(folder string, languages []string) (Theme, error) {
	t := Theme{Style: static.Style, Logo: static.Logo, LogoName: "logo.svg", LogoType: "image/svg+xml"}
	var files fs.FS
	var err error
	if folder != "" {
		files = os.DirFS(folder)
		if _, err = os.ReadDir(folder); err == nil {
			err = errors.Join(t.readLogo(files), t.readColours(files))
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

func (t *Theme) readLogo(files fs.FS) error {
	for _, kind := range [][2]string{{"logo.svg", "image/svg+xml"}, {"logo.png", "image/png"}} {
		logo, err := fs.ReadFile(files, kind[0])
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if len(logo) > maxLogoBytes {
			return fmt.Errorf("%s is larger than %d bytes", kind[0], maxLogoBytes)
		}
		t.Logo, t.LogoName, t.LogoType = logo, kind[0], kind[1]
		return err
	}
	return nil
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
