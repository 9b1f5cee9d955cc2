-- The keys that sign statements. A retired one loses its private half, and stays published.
CREATE TABLE receipt_keys (
    number     BIGINT PRIMARY KEY,
    verifier   TEXT NOT NULL,
    signer     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    retired_at BIGINT
);

-- In these two, position is that of the change feed, and -1 before the first filtering.
CREATE TABLE data_sets (
    name        {key} PRIMARY KEY,
    uses        BIGINT NOT NULL,
    position    BIGINT NOT NULL, -- the least of its files'
    files       BIGINT NOT NULL,
    recorded_at BIGINT NOT NULL
);

-- Names and marks are hashes.
CREATE TABLE data_set_files (
    data_set {key} NOT NULL,
    name     {key} NOT NULL,
    key      {key} NOT NULL, -- tells files of one name apart
    marks    TEXT NOT NULL,  -- where it has been, and what it has held
    uses     BIGINT NOT NULL,
    position BIGINT NOT NULL,
    run      TEXT NOT NULL,
    PRIMARY KEY (data_set, name, key)
) {clustered};
