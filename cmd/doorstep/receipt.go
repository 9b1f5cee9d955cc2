package main

import (
	"fmt"
	"io"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
)

type receiptCommands struct {
	Verify receiptVerifyCommand `cmd:"" help:"Check the signature of a receipt or a history. Needs no store."`
	Keys   receiptKeysCommand   `cmd:"" help:"Print the public keys, the current one first."`
	Rotate receiptRotateCommand `cmd:"" help:"Sign with a new key from now on. The old one stays published."`
}

type receiptVerifyCommand struct {
	Keys    string `required:"" placeholder:"FILE" help:"The operator's public keys, as saved from /receipt-keys."`
	Receipt string `arg:"" help:"The signed statement, or - for standard input."`
}

func (c receiptVerifyCommand) Run() error {
	list, err := readStatement(c.Keys)
	if err != nil {
		return err
	}
	keys, err := statement.ReadKeys(list)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Keys, err)
	}
	receipt, err := readStatement(c.Receipt)
	if err != nil {
		return err
	}
	signed, err := statement.Verify(receipt, keys)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Receipt, err)
	}
	fmt.Println("good signature by", signed.By)
	return nil
}

func readStatement(name string) (text string, err error) {
	err = readFile(name, func(input io.Reader) error {
		content, err := io.ReadAll(io.LimitReader(input, statement.MaxBytes+1))
		if len(content) > statement.MaxBytes {
			return fmt.Errorf("larger than %d MiB, so it is no receipt or list of keys", statement.MaxBytes>>20)
		}
		text = string(content)
		return err
	})
	return text, err
}

type receiptKeysCommand struct{}

func (receiptKeysCommand) Run(e *environment) error {
	if err := e.openExisting(); err != nil {
		return err
	}
	return e.printReceiptKeys()
}

type receiptRotateCommand struct{ audited }

func (c receiptRotateCommand) Run(e *environment) error {
	if err := e.openExisting(); err != nil {
		return err
	}
	if err := e.store.Keys.RotateReceiptKey(e.ctx, c.by()); err != nil {
		return err
	}
	return e.printReceiptKeys()
}

func (e *environment) printReceiptKeys() error {
	keys, err := e.store.Keys.ReceiptKeys(e.ctx)
	for _, key := range keys {
		fmt.Println(key.Verifier)
	}
	return err
}

// issuer is the operator as the bot page shows it, or as configured if there is no page yet.
func (e *environment) issuer() (policy.Policy, error) {
	published, err := e.store.Policies.Published(e.ctx)
	if published.Version == 0 {
		return e.config.Policy(), err
	}
	return published.Policy, err
}
