# Installs the tools that interop/run and interop/lint need under .cache, and
# puts them on PATH. Sourced from the repository's root.

node_version=22.22.3
postgres_version=18.6
shell_programs="jq=1.8 sqlite=3"

cache=$PWD/.cache
export PATH=$cache/venv/bin:$cache/node/bin:$cache/npm/node_modules/.bin:$cache/postgres/bin:$PATH:$cache/shell/bin
export PYTHONPYCACHEPREFIX=$cache/pycache

# once NAME VERSION COMMAND... fills .cache/NAME, unless it holds that version already.
once() {
	local stamp=$cache/$1/.installed
	if [[ -f $stamp && $(<"$stamp") == "$2" ]]; then return; fi
	echo "installing .cache/$1" >&2
	rm -rf "${cache:?}/$1"
	mkdir -p "$cache"
	"${@:3}"
	echo "$2" >"$stamp"
}

from_conda() {
	micromamba create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "${@:2}"
}

from_pypi() {
	python3 -m venv "$cache/venv"
	"$cache/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --no-deps --requirement interop/requirements.txt
}

from_npm() {
	mkdir "$cache/npm"
	cp interop/typescript/package*.json "$cache/npm"
	(cd "$cache/npm" && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error)
}

install_python() { once venv "$cache $(cksum <interop/requirements.txt)" from_pypi; }

install_postgres() { once postgres "$cache $postgres_version" from_conda postgres "postgresql=$postgres_version"; }

# The programs that the manual's examples use beside tamis.
install_shell() { once shell "$cache $shell_programs" from_conda shell $shell_programs; }

install_node() {
	once node "$cache $node_version" from_conda node "nodejs=$node_version"
	once npm "$(cksum <interop/typescript/package-lock.json)" from_npm
	# Node and tsc look for packages beside the source, so the source goes to the packages.
	rm -f "$cache"/npm/*.ts
	cp interop/typescript/{*.ts,tsconfig.json} examples/typescript/*.ts "$cache/npm"
}

# together FUNCTION... runs them all at once, waits for all, and fails if any did.
together() {
	local step pid pids=() failed=0
	for step; do
		"$step" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid" || failed=1; done
	return $failed
}
