package cases

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
)

// Deletion is how far a takedown has come with its pages.
type Deletion struct {
	// Deleting is true from the approval until the pages are erased.
	Deleting bool
	// No page is deleted before DeleteAt, or while that is zero.
	DeleteAt time.Time
	// Spared is true while some other hold keeps one of its pages from being deleted.
	Spared bool
	// PagesErasure numbers the erasure that it waits for, once its pages have left the tables.
	PagesErasure *int64
	// PagesErased counts those of the Deleted pages that have left the files too.
	Deleted, PagesErased int
}

// IsPastRecall reports whether the time to undo a takedown is over, with no hold of its own to keep its pages.
func (k *Case) IsPastRecall(now time.Time) bool {
	return !k.Hold && !k.DeleteAt.IsZero() && !k.DeleteAt.After(now)
}

// IsDeleting reports whether its pages are due to go, or have gone and are not erased yet.
func (k *Case) IsDeleting(now time.Time) bool { return k.Deleting && k.IsPastRecall(now) }

// IsDeletionDue reports whether it may still have pages to delete now.
func (k *Case) IsDeletionDue(now time.Time) bool { return k.IsDeleting(now) && k.PagesErasure == nil }

// WillDelete reports whether a deletion is under way or has a time, with nothing to keep all of it from happening.
func (k *Case) WillDelete() bool { return k.Deleting && !k.DeleteAt.IsZero() && !k.IsHeld() }

// IsHeld reports whether its own hold, or others, keep all of its pages.
func (k *Case) IsHeld() bool { return k.Hold || k.OtherHolds == exclusion.AllHeld }

// planDeletion has the pages of the targets in force deleted from a time on.
func (e *Edit) planDeletion(from time.Time) {
	if len(e.InForce()) == 0 {
		e.cancelDeletion()
		return
	}
	e.RestartDeletion()
	e.DeleteAt = from
}

// RestartDeletion has the pages looked for again. The new revision makes any walk that is under way start afresh.
func (e *Edit) RestartDeletion() {
	e.Deleting, e.Spared, e.PagesErasure = true, false, nil
	e.revise()
}

// cancelDeletion is for a takedown with nothing in force. Pages that have gone already are still erased and reported.
func (e *Edit) cancelDeletion() {
	e.Spared = false
	e.Deleting = e.Deleting && e.Deleted > e.PagesErased
	e.DeleteAt = dates.Earliest(e.DeleteAt, e.Now)
}

// putOffDeletion makes a deletion that has not begun, or that a hold has stopped, wait for the case's next decision.
func (e *Edit) putOffDeletion() {
	if e.DeleteAt.After(e.Now) || e.Spared {
		e.DeleteAt = time.Time{}
	}
}
