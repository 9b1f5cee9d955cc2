CREATE TABLE proofs (
    id         {id},
    link       {key} NOT NULL UNIQUE,
    site       {key} NOT NULL,
    token      {key} NOT NULL,
    method     TEXT NOT NULL DEFAULT '', -- of the last check that passed
    found_at   TEXT NOT NULL DEFAULT '', -- its URL, for a file or a tag
    result     TEXT NOT NULL DEFAULT '', -- of the last check
    touched_at BIGINT NOT NULL,
    expires_at BIGINT,
    recheck_at BIGINT
);
CREATE INDEX proofs_by_site ON proofs (site);
CREATE INDEX proofs_to_recheck ON proofs (recheck_at) WHERE recheck_at IS NOT NULL;

-- Requests that visitors have asked the crawler to make, for limits per site.
CREATE TABLE allowances (
    site    {key} NOT NULL,
    purpose TEXT NOT NULL,
    at      BIGINT NOT NULL
);
CREATE INDEX allowances_by_site ON allowances (site, at);

CREATE TABLE signing_keys (
    seed       {blob} PRIMARY KEY,
    created_at BIGINT NOT NULL,
    signs_from BIGINT NOT NULL,
    retires_at BIGINT
);
