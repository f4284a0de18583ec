#!/usr/bin/env bash
# Installs pinned tools under .tools/ and changes nothing else on the host.
#   scripts/tools.sh base          Node, Helm 4 (helm), Helm 3 (helm3), bats, yq, shellcheck, promtool
#   scripts/tools.sh k8s-VERSION   the Kubernetes programs of one version
#   scripts/tools.sh runtime       etcd 3.4, containerd, runc, CNI plugins, busybox
#   scripts/tools.sh etcd-3.7      an etcd on which the API server can stream lists
#   scripts/tools.sh buildah       the image builder
#   scripts/tools.sh python        Python and kopf, for the kopf test controller
# A set is installed again only when its pins change.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
mkdir -p "$root/.tools/cache"
# By its real path, so that checkouts can share the folder through a link.
tools=$(cd "$root/.tools" && pwd -P)

export MAMBA_ROOT_PREFIX=$tools/cache/mamba CONDA_PKGS_DIRS=$tools/cache/conda XDG_CACHE_HOME=$tools/cache
if [[ -z ${CONDARC:-} && -f ~/.condarc ]]; then export CONDARC=~/.condarc; fi

missing() {
  echo "Missing $1" >&2
  exit 1
}

conda_create() {
  local prefix=$1 conda
  shift
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    missing "micromamba, mamba or conda: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  # With the real home folder, each environment would be noted in ~/.conda/environments.txt.
  HOME=$tools/cache "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

# With private package lists, and only to download.
private_apt() {
  local program=$1 apt=$tools/cache/apt
  shift
  mkdir -p "$apt/lists/partial" "$apt/archives/partial"
  "$program" -qq -o "Dir::State::lists=$apt/lists" -o "Dir::Cache=$apt" -o "APT::Sandbox::User=$(id -un)" "$@"
}

# Links programs into PREFIX/bin: the host's own, or else those of the first Debian package that exists.
#   borrow PREFIX "PROGRAM..." PACKAGE...
borrow() {
  local prefix=$1 programs=$2 package program
  shift 2
  if command -v "${programs%% *}" >/dev/null; then return; fi
  command -v apt-get >/dev/null || missing "${programs%% *}: install the package $1 with your system's package manager"
  private_apt apt-get update >&2
  for package in "$@"; do
    [[ -n $(private_apt apt-cache show "$package" 2>/dev/null) ]] && break
  done
  mkdir -p "$prefix/debian"
  (cd "$prefix/debian" && private_apt apt-get download "$package" >&2 && dpkg --extract ./*.deb . && rm ./*.deb)
  for program in $programs; do
    find "$prefix/debian" -type f -path "*bin/$program" -exec ln -srf {} "$prefix/bin/" \;
  done
}

finish_base() {
  conda_create "$1/helm3" kubernetes-helm=3.19.0
  ln -s ../helm3/bin/helm "$1/bin/helm3"
  borrow "$1" promtool promtool prometheus
}

finish_runtime() {
  borrow "$1" "containerd containerd-shim-runc-v2 ctr" containerd
  borrow "$1" busybox busybox-static
}

finish_etcd-3.7() {
  command -v go >/dev/null || missing "Go 1.27: see https://go.dev/doc/install"
  # Without the private cache, so that Go's usual one serves a fresh clone.
  CGO_ENABLED=0 env -u XDG_CACHE_HOME \
    go -C "$etcd_source" build -trimpath -ldflags='-s -w' -o "$1/bin/etcd" .
}

finish_python() {
  "$1/bin/python" -m pip install --quiet --no-cache-dir --root-user-action ignore --requirement "$kopf_requirements" >&2
}

install_set() {
  local name=$1 prefix=$tools/$1 packages pins=""
  case $name in
  base) packages=(nodejs=26.10.0 kubernetes-helm=4.2.0 bats-core=1.13.0 go-yq=4.53.2 shellcheck=0.11.0) ;;
  k8s-*) packages=("kubernetes-server=${name#k8s-}" "kubernetes-client=${name#k8s-}") ;;
  runtime) packages=(etcd=3.4.16 runc=1.4.1 cni-plugins=1.3.0) ;;
  etcd-3.7) packages=() pins=$(cat "$etcd_source"/* | cksum) ;;
  buildah) packages=(buildah=1.43.0 netavark=1.17.2) ;;
  python) packages=(python=3.15 pip) pins=$(cat "$kopf_requirements") ;;
  *) missing "a tool set named '$name': choose base, k8s-VERSION, runtime, etcd-3.7, buildah or python" ;;
  esac
  # Conda environments hold their own path, so a moved checkout needs them afresh.
  pins="$prefix ${packages[*]} $pins"
  [[ -f $prefix/.pins && $(cat "$prefix/.pins") == "$pins" ]] && return
  echo "Installing .tools/$name ${packages[*]}" >&2
  rm -rf "$prefix"
  if ((${#packages[@]})); then conda_create "$prefix" "${packages[@]}"; fi
  if declare -F "finish_$name" >/dev/null; then "finish_$name" "$prefix"; fi
  echo "$pins" >"$prefix/.pins"
}

kopf_requirements=$root/test/controllers/kopf/requirements.txt
etcd_source=$root/test/lab/etcd
for name in "${@:-base}"; do install_set "$name"; done
