package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
)

type receiptCommands struct {
	Verify receiptVerifyCommand `cmd:"" help:"Check the signature of a receipt or a history. Needs no store."`
	Keys   receiptKeysCommand   `cmd:"" store:"existing" help:"Print the public keys, the current one first."`
	Rotate receiptRotateCommand `cmd:"" store:"existing" help:"Sign with a new key from now on. The old one stays published."`
}

type receiptVerifyCommand struct {
	Keys    string `required:"" placeholder:"FILE" help:"The operator's public keys, as saved from /receipt-keys."`
	Receipt string `arg:"" help:"The signed statement, a mail that holds it, the CSV of a list of sites, or - for standard input."`
}

func (c receiptVerifyCommand) Run() error {
	list, err := readFile(c.Keys, readStatement)
	if err != nil {
		return err
	}
	keys, err := statement.ReadKeys(list)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Keys, err)
	}
	receipt, err := readFile(c.Receipt, readStatement)
	if err != nil {
		return err
	}
	findings := statement.FindInFile(receipt, keys)
	var faults []error
	for i, finding := range findings {
		name := c.Receipt
		if len(findings) > 1 {
			name = fmt.Sprintf("%s, statement %d of %d", c.Receipt, i+1, len(findings))
		}
		if finding.Err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", name, finding.Err))
			continue
		}
		terminal.Println("good signature by", finding.By)
		if !finding.IsWhole {
			terminal.Printf("Only this text in %s is signed:\n\n%s\n", name, finding.Text)
		}
	}
	return errors.Join(faults...)
}

func readStatement(input io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(input, statement.MaxBytes+1))
	if len(content) > statement.MaxBytes {
		return "", fmt.Errorf("larger than %d MiB, so it is no receipt or list of keys", statement.MaxBytes>>20)
	}
	return string(content), err
}

type receiptKeysCommand struct{}

func (receiptKeysCommand) Run(e *environment) error {
	keys, err := e.store.Keys.ReceiptKeys(e.ctx)
	for _, key := range keys {
		terminal.Println(key.Verifier)
	}
	return err
}

type receiptRotateCommand struct{ audited }

func (c receiptRotateCommand) Run(e *environment) error {
	if err := e.store.Keys.RotateReceiptKey(e.ctx, c.by()); err != nil {
		return err
	}
	return receiptKeysCommand{}.Run(e)
}

// issuer is the operator as the bot page shows it, or as configured if there is no page yet.
func (e *environment) issuer() (policy.Policy, error) {
	published, err := e.store.Policies.Published(e.ctx)
	if published.Version == 0 {
		return e.config.Policy(), err
	}
	return published.Policy, err
}
