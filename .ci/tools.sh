# Installs whatever the checks need and the machine lacks. Sourced by .ci/run.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
tools=${XDG_CACHE_HOME:-$HOME/.cache}/doorstep-tools
export PATH=$PATH:/usr/sbin:$tools/lint/bin

missing=()
for package in gcc chromium nginx-light wget curl python3-doc; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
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
