package sqlite

import "context"

type eraser struct{ *Engine }

func (e eraser) Lock(ctx context.Context) (unlock func(), err error) {
	return e.upkeep.unlock, e.upkeep.lock(ctx)
}

func (e eraser) Overwrite(ctx context.Context) error {
	// A layout that is refused should not cost a rewriting of the index at each attempt.
	if _, err := e.readLayout(ctx); err != nil {
		return err
	}
	if err := e.index.erase(ctx); err != nil {
		return err
	}
	return e.zeroGaps(ctx)
}

func (e eraser) EmptyLog(ctx context.Context) error { return e.writer.emptyLog(ctx) }
