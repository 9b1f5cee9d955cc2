-- Exclusions

ALTER TABLE exclusions ADD COLUMN plain_path {key};                      -- without tracking parameters, if it has any
ALTER TABLE exclusions ADD COLUMN spared BOOLEAN NOT NULL DEFAULT FALSE; -- a hold kept it from deleting a page
CREATE INDEX exclusions_by_plain_path ON exclusions (site, plain_path) WHERE plain_path IS NOT NULL;
CREATE INDEX exclusions_spared ON exclusions (site) WHERE spared;
-- Opening the store fills plain_path in, and then raises this.
INSERT INTO counters (name, value) VALUES ('tracking_edition', 1);
UPDATE counters SET value = 0 WHERE name = 'tracking_edition' AND EXISTS (SELECT 1 FROM exclusions WHERE path <> '');
DROP INDEX changes_by_site;
CREATE INDEX changes_by_site ON changes (site, seq);

-- Where a URL redirects to, or the canonical URL that it names.
ALTER TABLE urls ADD COLUMN leads_to {key};
ALTER TABLE urls ADD COLUMN leads_to_site {key};
UPDATE urls SET leads_to_site = site, leads_to = (SELECT canonical FROM pages WHERE pages.id = urls.id)
    WHERE id IN (SELECT id FROM pages WHERE canonical IS NOT NULL);
CREATE INDEX urls_leading_to ON urls (leads_to_site, leads_to) WHERE leads_to_site IS NOT NULL;

-- Cases

ALTER TABLE cases ADD COLUMN term BIGINT NOT NULL DEFAULT 0;         -- how long staff have for an answer
ALTER TABLE cases ADD COLUMN decided_at BIGINT;                      -- the first decision that was not undone
ALTER TABLE cases ADD COLUMN undo_until BIGINT;
ALTER TABLE cases ADD COLUMN delete_at BIGINT;                       -- none while the deletion waits for a new decision
ALTER TABLE cases ADD COLUMN pages_erased BIGINT;                    -- none until a deletion has been reported
ALTER TABLE cases ADD COLUMN confidential BOOLEAN NOT NULL DEFAULT FALSE; -- it came as a request for privacy
ALTER TABLE cases ADD COLUMN spared BOOLEAN NOT NULL DEFAULT FALSE;  -- a hold kept it from deleting a page
ALTER TABLE cases ADD COLUMN spam BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE cases ADD COLUMN appealed BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE cases ADD COLUMN assignee TEXT NOT NULL DEFAULT '';
UPDATE cases SET decided_at = closed_at, delete_at = closed_at, confidential = (reason = 'privacy'),
    pages_erased = CASE WHEN state = 'approved' AND NOT deleting THEN deleted END, term = CASE WHEN urgent THEN 86400000 ELSE due_at - opened_at END;
CREATE INDEX cases_undecided ON cases (state, urgent DESC, due_at, id) WHERE closed_at IS NULL;
CREATE INDEX cases_decided ON cases (closed_at, id) WHERE closed_at IS NOT NULL;
CREATE INDEX cases_spared ON cases (id) WHERE spared;
CREATE INDEX cases_for_reports ON cases (kind, reason, state, spam, opened_at, decided_at, pages_erased, appealed);

ALTER TABLE case_targets ADD COLUMN left_out BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE case_targets ADD COLUMN excluded_at BIGINT;                       -- by this case
ALTER TABLE case_targets ADD COLUMN lifted_at BIGINT;
ALTER TABLE case_targets ADD COLUMN earlier_excluded_at BIGINT;               -- before the last decision that changed it
ALTER TABLE case_targets ADD COLUMN earlier_lifted_at BIGINT;
ALTER TABLE case_targets ADD COLUMN inherited BOOLEAN NOT NULL DEFAULT FALSE; -- an imported takedown had excluded it
DROP INDEX case_targets_by_site;
CREATE INDEX case_targets_by_rule ON case_targets (site, path, scope, case_id);
UPDATE case_targets SET excluded_at = (SELECT closed_at FROM cases WHERE id = case_id AND state = 'approved' AND kind = 'takedown');
UPDATE case_targets SET lifted_at = (SELECT min(at) FROM changes WHERE op = 'remove' AND source = 'case'
    AND changes.site = case_targets.site AND changes.path = case_targets.path AND changes.scope = case_targets.scope
    AND seq > (SELECT last_change FROM cases WHERE id = case_id)) WHERE excluded_at IS NOT NULL;
UPDATE cases SET state = 'lifted' WHERE state = 'approved' AND kind = 'takedown'
    AND EXISTS (SELECT 1 FROM case_targets WHERE case_id = id)
    AND NOT EXISTS (SELECT 1 FROM case_targets WHERE case_id = id AND lifted_at IS NULL);

ALTER TABLE messages ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE announcements ADD COLUMN detail TEXT NOT NULL DEFAULT '';

-- The sites that a case is about. This outlives its text.
CREATE TABLE case_sites (
    site        {key} NOT NULL,
    case_id     BIGINT NOT NULL,
    subdomains  BOOLEAN NOT NULL,
    objected_at BIGINT, -- when the site's owner objected
    PRIMARY KEY (site, case_id)
) {clustered};
CREATE INDEX case_sites_by_case ON case_sites (case_id);
INSERT INTO case_sites (site, case_id, subdomains)
    SELECT site, case_id, count(*) FILTER (WHERE scope = 'domain') > 0 FROM case_targets GROUP BY site, case_id;

-- The opt-outs that a request to lift has lifted, so that they can be put back as they were.
CREATE TABLE lifted_opt_outs (
    case_id     BIGINT NOT NULL,
    site        {key} NOT NULL,
    path        {key} NOT NULL,
    scope       {key} NOT NULL,
    source      {key} NOT NULL,
    since       BIGINT NOT NULL,
    lifted_at   BIGINT NOT NULL,
    restored_at BIGINT,
    PRIMARY KEY (case_id, site, path, scope, source)
) {clustered};
CREATE INDEX restored_opt_outs ON lifted_opt_outs (site) WHERE restored_at IS NOT NULL;
INSERT INTO lifted_opt_outs (case_id, site, path, scope, source, since, lifted_at)
    SELECT DISTINCT id, site, path, scope, source, coalesce((SELECT max(at) FROM changes AS added WHERE added.op = 'add' AND added.seq < changes.seq
        AND added.site = changes.site AND added.path = changes.path AND added.scope = changes.scope AND added.source = changes.source), at), at
    FROM cases JOIN case_targets ON case_id = id JOIN changes USING (site, path, scope)
    WHERE kind = 'lift' AND state = 'approved' AND op = 'remove' AND at = closed_at;

-- Opening the store adds the exclusions of older holds.
CREATE TABLE holds (
    site    {key} NOT NULL,
    path    {key} NOT NULL,
    scope   {key} NOT NULL,
    case_id BIGINT NOT NULL, -- 0 for a hold on a site
    PRIMARY KEY (site, path, scope, case_id)
) {clustered};
INSERT INTO holds SELECT DISTINCT site, path, scope, case_id FROM case_targets WHERE case_id IN (SELECT id FROM cases WHERE hold);
-- Any deletion that a hold may have got in the way of is done again, to find out.
UPDATE exclusions SET spared = TRUE WHERE hides AND purge_at IS NULL AND source <> 'case' AND site IN (SELECT site FROM holds);
UPDATE cases SET deleting = TRUE, pages_erasure = NULL WHERE state = 'approved' AND kind = 'takedown'
    AND id IN (SELECT case_id FROM case_targets WHERE site IN (SELECT site FROM holds));

CREATE TABLE saved_replies (
    id    {id},
    title {key} NOT NULL UNIQUE,
    body  TEXT NOT NULL
);

-- History

-- How many of a site's pages one run of a takedown or an exclusion has deleted.
CREATE TABLE deletions (
    site    {key} NOT NULL,
    case_id BIGINT NOT NULL, -- 0 for an exclusion
    due_at  BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    pages   BIGINT NOT NULL, -- 0 where an older takedown counted several sites together
    PRIMARY KEY (site, case_id, due_at)
) {clustered};
INSERT INTO deletions SELECT site, id, closed_at, closed_at, CASE WHEN count(*) OVER (PARTITION BY id) = 1 AND NOT subdomains THEN deleted ELSE 0 END
    FROM cases JOIN case_sites ON case_id = id WHERE deleted > 0;

-- The sites whose opt-outs went with a burst, which has one entry in the audit log.
CREATE TABLE burst_sites (
    site      {key} NOT NULL,
    audit_id  BIGINT NOT NULL,
    lifted_at BIGINT NOT NULL,
    PRIMARY KEY (site, audit_id, lifted_at)
) {clustered};

-- The site or the case that an entry of the audit log is about.
CREATE TABLE audit_topics (
    id      {id}, -- the same as in audit
    site    {key} NOT NULL,
    case_id BIGINT NOT NULL
);
INSERT INTO audit_topics SELECT id, '', CAST(substr(subject, 6, {position}(subject || ':', ':') - 6) AS BIGINT) FROM audit
    WHERE subject LIKE 'case %' AND action IN ('enter_case', 'rescope', 'message', 'approve', 'reject', 'hold', 'release_hold', 'delete_pages');
INSERT INTO audit_topics SELECT id, replace(replace(substr(target, 1, {position}(target || '/', '/') - 1), '[', ''), ']', ''), 0
    FROM (SELECT id, substr(subject, {position}(subject, ' ') + 1) AS target FROM audit
        WHERE action IN ('exclude', 'lift', 'delete_pages') AND subject NOT LIKE 'case %') AS rules;
INSERT INTO audit_topics SELECT id, substr(subject, 1, {position}(subject || ': ', ': ') - 1), 0 FROM audit WHERE action IN ('throttle', 'score');
INSERT INTO audit_topics SELECT id, substr(subject, 1, {position}(subject || ' ', ' ') - 1), 0 FROM audit WHERE action IN ('prove', 'end_link');
CREATE INDEX audit_by_site ON audit_topics (site, id) WHERE site <> '';
CREATE INDEX audit_by_case ON audit_topics (case_id, id) WHERE case_id <> 0;
CREATE INDEX audit_by_actor ON audit (actor, id);
CREATE INDEX audit_by_action ON audit (action, id);
CREATE INDEX audit_by_time ON audit (at);

-- Signing in

ALTER TABLE staff ADD COLUMN identity TEXT;                       -- at the single sign-on provider
ALTER TABLE staff ADD COLUMN code_key TEXT NOT NULL DEFAULT '';   -- for one-time codes
ALTER TABLE staff ADD COLUMN code_step BIGINT NOT NULL DEFAULT 0; -- of the last code that was accepted
CREATE UNIQUE INDEX staff_by_identity ON staff (identity) WHERE identity IS NOT NULL;
ALTER TABLE sessions ADD COLUMN awaits_code BOOLEAN NOT NULL DEFAULT FALSE;
CREATE TABLE recovery_codes (
    name {key} NOT NULL,
    hash {key} NOT NULL,
    PRIMARY KEY (name, hash)
);

CREATE TABLE webhook_key (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    secret   TEXT NOT NULL
);
