ALTER TABLE fetches ADD COLUMN private BOOLEAN NOT NULL DEFAULT FALSE; -- its URL led to a page that was removed in confidence
