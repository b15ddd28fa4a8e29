#!/bin/sh
# Source this from the repository's root, on Debian or Ubuntu with micromamba or conda and npm. It installs every program
# that the lint and the tests call, into .venv and .ci/tools, and puts them on PATH.
tools=$PWD/.ci/tools

conda_env() {
  prefix=$tools/$1
  shift
  [ -f "$prefix/.complete" ] && return
  conda=$(command -v micromamba || command -v conda || echo "${CONDA:?install micromamba or conda}/bin/conda")
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null &&
    touch "$prefix/.complete"
}

missing=
for pair in cmark-gfm:cmark-gfm unzip:unzip ps:procps cc:gcc make:make perl:perl javac:default-jdk-headless mvn:maven \
  cargo:cargo cargo-clippy:rust-clippy rustfmt:rustfmt ctest:cmake; do
  command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
# Maven runs offline in the tests, with its plugins and JUnit from Debian's own repository of them.
for package in libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java junit4; do
  dpkg -s "$package" >/dev/null 2>&1 || missing="$missing $package"
done

python_packages() {
  { [ -d .venv ] || "${PYTHON:-python3}" -m venv .venv; } &&
    .venv/bin/python -m pip install --quiet --requirement .ci/requirements.txt &&
    # These pin libraries that other programs here need in other versions.
    for tool in semgrep==1.190.0 poetry==2.5.3 pipenv==2026.14.2; do
      UV_TOOL_DIR=$tools/apart UV_TOOL_BIN_DIR=$tools/bin .venv/bin/uv tool install --quiet --python .venv/bin/python "$tool" ||
        return
    done
}

# An installer keeps at most one core busy, so this one runs beside the others.
mkdir -p "$tools/bin"
python_packages &
installing_python=$!

if [ -n "$missing" ]; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  # shellcheck disable=SC2086 # a list of words
  $sudo apt-get install -qq --yes $missing >/dev/null
fi

conda_env programs act actionlint shellcheck powershell
conda_env checkers go-nocgo golangci-lint bats-core nodejs=24
conda_env gcc gcc
conda_env old-python python=3.9
conda_env new-python python=3.14

PATH=$PWD/.venv/bin:$tools/bin:$tools/programs/bin:$tools/checkers/bin:$tools/node_modules/.bin:$PATH
ln -sf "$tools/gcc/bin/gcc" "$tools/old-python/bin/python3.9" "$tools/new-python/bin/python3.14" "$tools/bin/"
if [ ! -d "$tools/node_modules/uvu" ]; then
  npm install --silent --no-save --prefix "$tools" eslint@10 @microsoft/eslint-formatter-sarif@3 typescript@7 \
    prettier@3 @biomejs/biome@2 jest@30 vitest@5 mocha@12 pyright@1.1 markdownlint-cli@0.50 pnpm@12 commander@14 yargs@17 \
    @vitest/coverage-v8@5 oxlint@1 @playwright/test@1 jasmine@7 uvu@0.5
fi
wait "$installing_python"
NODE_PATH=$tools/node_modules
# With this, Node compiles each tool once, and not once for each test.
NODE_COMPILE_CACHE=$tools/node-cache
export NODE_PATH NODE_COMPILE_CACHE
