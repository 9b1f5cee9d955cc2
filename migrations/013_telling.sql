ALTER TABLE fetches ADD COLUMN private BOOLEAN NOT NULL DEFAULT FALSE; -- its URL led to a page that was removed in confidence

ALTER TABLE policies ADD COLUMN opt_outs_deleted BOOLEAN NOT NULL DEFAULT FALSE; -- it was published while an opt-out deleted pages
UPDATE policies SET opt_outs_deleted = TRUE;
