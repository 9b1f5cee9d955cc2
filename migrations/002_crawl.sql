CREATE TABLE sites (
    site          {key} PRIMARY KEY,
    reversed      {key} NOT NULL,             -- "com.example.", to find a domain's sites
    seeded        BOOLEAN NOT NULL DEFAULT FALSE,
    seed_priority INTEGER NOT NULL DEFAULT 0,
    priority      INTEGER NOT NULL DEFAULT 0,
    discovered    BIGINT NOT NULL DEFAULT 0,
    ready_at      BIGINT,                     -- when it may be claimed; the lease's end while leased
    due_at        BIGINT,                     -- its earliest work
    lease         BIGINT,
    not_before    BIGINT,
    waiting       TEXT NOT NULL DEFAULT '',   -- the reason for not_before
    last_done     BIGINT,
    last_took     BIGINT NOT NULL DEFAULT 0,
    failures      INTEGER NOT NULL DEFAULT 0,
    backoff_until BIGINT,
    requests      BIGINT NOT NULL DEFAULT 0,
    staff_delay   BIGINT NOT NULL DEFAULT 0,
    staff_cap     INTEGER NOT NULL DEFAULT 0,
    owner_delay   BIGINT NOT NULL DEFAULT 0,
    owner_cap     INTEGER NOT NULL DEFAULT 0,
    quiet_from    INTEGER NOT NULL DEFAULT 0, -- hours in UTC; equal for none
    quiet_to      INTEGER NOT NULL DEFAULT 0,
    paused_until  BIGINT,
    score         DOUBLE PRECISION
) {clustered};
CREATE INDEX sites_ready ON sites (priority, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX sites_by_domain ON sites (reversed);

CREATE TABLE urls (
    id        {id},
    site      {key} NOT NULL,
    url       {key} NOT NULL,
    due_at    BIGINT,                    -- a small rank before the first fetch, then a time; NULL for never
    outcome   TEXT NOT NULL DEFAULT 'queued',
    seeded    BOOLEAN NOT NULL,
    listing   BOOLEAN NOT NULL,          -- announced as a sitemap or feed
    priority  INTEGER NOT NULL,
    depth     INTEGER NOT NULL,
    max_depth INTEGER NOT NULL,
    hops      INTEGER NOT NULL,
    attempts  INTEGER NOT NULL DEFAULT 0,
    revisit   BIGINT NOT NULL DEFAULT 0,
    etag      {blob},
    modified  {blob},
    digest    {blob},
    UNIQUE (site, url)
);
CREATE INDEX urls_due ON urls (site, due_at, id) WHERE due_at IS NOT NULL;

CREATE TABLE origins (
    site           {key} NOT NULL,
    origin         {key} NOT NULL,
    status         INTEGER NOT NULL,
    read_at        BIGINT,
    used           BOOLEAN NOT NULL,
    delay          BIGINT NOT NULL,
    failures       INTEGER NOT NULL,
    retry_at       BIGINT,
    tdmrep_read_at BIGINT,
    tdmrep         {blob},
    robots         {blob},
    PRIMARY KEY (site, origin)
);

-- Single requests that wait for a site's lease and pace, ahead of its queue.
CREATE TABLE errands (
    purpose {key} NOT NULL,
    subject {key} NOT NULL,
    site    {key} NOT NULL,
    url     TEXT NOT NULL,
    hops    INTEGER NOT NULL,
    PRIMARY KEY (purpose, subject)
);
CREATE INDEX errands_by_site ON errands (site);

CREATE TABLE addresses (
    address {key} PRIMARY KEY,
    free_at BIGINT NOT NULL,
    lease   BIGINT
) {clustered};

CREATE TABLE fetches (
    id      {id},
    site    {key} NOT NULL,
    at      BIGINT NOT NULL,
    url     TEXT NOT NULL,
    status  INTEGER NOT NULL,
    bytes   BIGINT NOT NULL,
    took    BIGINT NOT NULL,
    outcome TEXT NOT NULL
);
CREATE INDEX fetches_by_site ON fetches (site, at);

CREATE TABLE workers (
    name    {key} PRIMARY KEY,
    seen_at BIGINT NOT NULL,
    state   TEXT NOT NULL,
    fetched BIGINT NOT NULL
);
