# Tools are pinned and live in .tools/. Nothing else on the host changes.
K8S ?= 1.34.3
OLDEST_K8S := 1.30.3
IMAGE ?= localhost/watchpolicy:$(shell sed -n 's/^  "version": "\(.*\)",/\1/p' package.json)
SOAK_MINUTES ?= 30
FOLDERS ?= built-in

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.NOTPARALLEL:

TOOLS := $(CURDIR)/.tools
export K8S
export PATH := $(CURDIR)/node_modules/.bin:$(TOOLS)/base/bin:$(PATH)
export npm_config_cache := $(TOOLS)/cache/npm
export npm_config_update_notifier := false
export HELM_CACHE_HOME := $(TOOLS)/cache/helm
# Tests start the command line from its source hundreds of times.
export NODE_COMPILE_CACHE := $(TOOLS)/cache/node
VITEST := env XDG_DATA_HOME=$(TOOLS)/cache vitest run

# The release from which the upgrade test starts.
EARLIER_COMMIT := 06ddcee
EARLIER := .tools/earlier

LAB_IMAGE := .tools/images/watchpolicy
IN_LAB := LAB_OPERATOR_IMAGE=$(CURDIR)/$(LAB_IMAGE) test/lab/lab run
TESTS_IN_LAB := LAB_OPERATOR_IMAGE=$(CURDIR)/$(LAB_IMAGE) XDG_DATA_HOME=$(TOOLS)/cache test/lab/vitest.sh
SOURCES := package-lock.json $(shell find scripts operator assets crds policies)
SHELL_SCRIPTS = .ci/run test/lab/lab $(shell find scripts test helm-plugin -name '*.sh' -o -name '*.bash')

# The files that also run on the oldest Kubernetes, whose API server treats damped writes differently.
ON_OLDEST_K8S := test/cluster/churn test/cluster/webhook test/cluster/kopf

# With a deaf kopf and a hot loop, these cure each of the five classic faults.
FRAMEWORK_FILES := test/frameworks test/cluster/kopf.test test/cluster/churn-damp

# `make test test-frameworks` runs both in one lab, where their waits overlap.
ifeq ($(sort $(filter test test-frameworks,$(MAKECMDGOALS))),test test-frameworks)
export TOGETHER := yes
endif

# Makes a target that needs the lab. Where none can run, says so and goes on, except in CI.
define if_lab_can_run
@if reason=$$(test/lab/lab check 2>&1); then $(MAKE) --no-print-directory $(1); \
elif [[ -n $${CI:-} ]]; then echo "$$reason" >&2; exit 1; \
else printf '\n*** SKIPPED: %s. ***\n*** %s ***\n\n' "$(2)" "$$reason" >&2; fi
endef

.PHONY: help tools build image generate lint format test test-unit test-bats test-cluster test-frameworks \
	conformance demo lab update bench soak clean lab-ready frameworks-ready frameworks-in-lab

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

demo: lab-ready ## Break real controllers on an embedded cluster and watch them recover (Linux, root)
	@$(IN_LAB) node test/demo/main.ts

test: lint test-unit test-bats ## Lint, types, unit, bats and cluster tests; K8S=1.30.3 picks the cluster
	$(call if_lab_can_run,test-cluster,the image build and all cluster and fault tests)

test-frameworks: ## The cluster tests on controller-runtime and Java Operator SDK (Go, JDK, Maven)
	$(call if_lab_can_run,$(if $(TOGETHER),tools,frameworks-in-lab),all framework tests)

conformance: lab-ready $(if $(filter built-in,$(FOLDERS)),frameworks-ready) ## Break and cure the controllers in FOLDERS, or the built-in ones
	$(IN_LAB) node test/conformance/main.ts $(FOLDERS)
	node scripts/generate.ts

test-unit: tools ## Only the tests that need no cluster
	$(VITEST) --project unit

test-bats: build ## Only the tests of the chart and the executable
	bats test/bats

test-cluster: lab-ready $(if $(TOGETHER),frameworks-ready) ## Only the cluster and fault tests; ONLY=WORD picks files by name
ifeq ($(ONLY)$(filter $(OLDEST_K8S),$(K8S)),)
	$(TESTS_IN_LAB) --project cluster $(if $(TOGETHER),--project frameworks)
	@scripts/tools.sh k8s-$(OLDEST_K8S)
	@# The fault tests mostly wait, so each file has a lab beside that of the oldest Kubernetes.
	for file in test/faults/*.test.ts; do $(TESTS_IN_LAB) --project faults $$file & labs+=($$!); done; \
	K8S=$(OLDEST_K8S) LAB_ETCD=3.4 $(TESTS_IN_LAB) --project cluster $(ON_OLDEST_K8S) || failed=yes; \
	for lab in "$${labs[@]}"; do wait "$$lab" || failed=yes; done; [[ -z $${failed:-} ]]
else
	$(TESTS_IN_LAB) --project cluster $(if $(TOGETHER),--project frameworks) --project faults $(ONLY)
endif

lint: tools ## oxlint, prettier, shellcheck and tsc
	oxlint --deny-warnings
	prettier --check --log-level warn .
	shellcheck $(SHELL_SCRIPTS)
	tsc

format: tools ## Format the code
	prettier --write --log-level warn .

build: tools ## Build the executable dist/watchpolicy
	node scripts/build.ts

image: ## Build the image with docker, podman or buildah; IMAGE=NAME:TAG names it
	@builder=$$(command -v docker || command -v podman || command -v buildah) || \
		{ echo "Missing docker, podman or buildah: see https://podman.io/docs/installation" >&2; exit 1; }; \
	set -x; "$$builder" build --tag $(IMAGE) .

generate: tools ## Regenerate the CRDs, schemas and reference pages
	node scripts/generate.ts

update: build ## Re-vendor upstream charts and reapply their patches; CHART=NAME picks one
	dist/watchpolicy vendor update $(if $(CHART),policies/charts/$(CHART),$(dir $(wildcard policies/charts/*/source.yaml)))

lab: lab-ready ## Keep a cluster up; enter it with test/lab/lab exec
	@test/lab/lab up

bench: build lab-ready frameworks-ready ## Measure speed and memory beside their baselines
	$(IN_LAB) node test/bench/main.ts --leave $(ONLY)

soak: lab-ready ## Run the fault tests for SOAK_MINUTES (30)
	SOAK_MINUTES=$(SOAK_MINUTES) $(IN_LAB) $(VITEST) test/faults/soak

clean: ## Remove the tools and everything built
	chmod -R u+w .tools 2>/dev/null || true
	rm -rf .tools dist node_modules

tools: node_modules/.package-lock.json
	@scripts/tools.sh base

node_modules/.package-lock.json: package-lock.json
	@scripts/tools.sh base
	npm ci --ignore-scripts

# The lab has no network, so whatever needs one is made before it starts.
lab-ready: tools
	@test/lab/lab check
	@scripts/tools.sh runtime etcd-3.7 buildah python k8s-$(K8S)
	@$(MAKE) --no-print-directory --silent $(LAB_IMAGE)/index.json $(EARLIER)/node_modules/.package-lock.json

$(EARLIER)/node_modules/.package-lock.json:
	mkdir -p $(EARLIER)
	git archive $(EARLIER_COMMIT) | tar -x -C $(EARLIER)
	npm ci --ignore-scripts --prefix $(EARLIER)

$(LAB_IMAGE)/index.json: Dockerfile .dockerignore .tools/base/.pins $(wildcard test/lab/*.ts) $(SOURCES)
	@echo "Building the Dockerfile with buildah"
	node test/lab/build-image.ts $(LAB_IMAGE)

frameworks-ready: tools
	flock .tools/frameworks.lock node test/frameworks/prepare.ts

frameworks-in-lab: lab-ready frameworks-ready
	$(TESTS_IN_LAB) --project frameworks --project cluster $(or $(ONLY),$(FRAMEWORK_FILES))
