# Installs whatever the checks need and the machine lacks. Sourced by .ci/run.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
tools=${XDG_CACHE_HOME:-$HOME/.cache}/doorstep-tools
export PATH=$PATH:/usr/sbin:$tools/lint/bin:$tools/bin

missing=()
for package in gcc chromium nginx-light wget curl python3-doc postgresql pgbouncer squid libnss3-tools libreoffice-calc fonts-noto-core fonts-noto-cjk; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
command -v npm >/dev/null || missing+=(npm)
if [ ${#missing[@]} -gt 0 ]; then
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
fi

if ! command -v golangci-lint >/dev/null; then
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$tools/lint" -c conda-forge "golangci-lint=2.12.2"
  else
    GOBIN=$tools/lint/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
  fi
fi

if ! command -v scrapy >/dev/null && [ ! -x "$tools/scrapy/bin/scrapy" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$tools/scrapy" -c conda-forge scrapy
  else
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq python3-scrapy >/dev/null
  fi
fi

# DuckDB and pyarrow, as independent readers of Parquet.
if [ ! -x "$tools/parquet/bin/duckdb" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$tools/parquet" -c conda-forge duckdb-cli pyarrow
  else
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq python3-venv >/dev/null
    python3 -m venv "$tools/parquet"
    "$tools/parquet/bin/pip" install -q duckdb-cli pyarrow
  fi
fi
mkdir -p "$tools/bin"
ln -sf "$tools/parquet/bin/duckdb" "$tools/bin/duckdb"

postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
export PATH=$PATH:$tools/scrapy/bin:$postgres_bin

npm install --prefix e2e/node --no-package-lock --no-audit --no-fund --silent
go build -C bench -o "$tools/bin/" ./colly-crawl

# start_postgres runs a server of its own until the script ends, and sets postgres_url.
start_postgres() {
  postgres_dir=$(mktemp -d)
  local port=$((20000 + RANDOM % 10000))
  [ "$(id -u)" != 0 ] || chown postgres "$postgres_dir"
  pg init -o "-A trust -U doorstep -E UTF8 --no-sync"
  pg start -l "$postgres_dir/log" -o "-h 127.0.0.1 -p $port -k $postgres_dir -c max_connections=300 -c fsync=off"
  trap 'pg stop -m immediate; rm -rf "$postgres_dir"' EXIT
  postgres_url=postgres://doorstep@127.0.0.1:$port/postgres
}

pg() {
  local run=()
  [ "$(id -u)" != 0 ] || run=(runuser -u postgres --)
  (cd "$postgres_dir" && "${run[@]}" "$postgres_bin/pg_ctl" -s -D "$postgres_dir/data" "$@")
}
