# A front for the CMake presets that also installs what they need. See docs/internals/building.md.

export CUDA_ARCHITECTURES NVCC
export CCACHE_BASEDIR := $(CURDIR)

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gyre
CARGO_TARGET_DIR ?= $(CACHE)/target
CARGO := CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)" tools/setup/cargo.sh
CARGO_WITH_CUDA := CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)" tools/setup/cargo_with_cuda.sh
HAS_GPU = $(shell nvidia-smi --list-gpus 2>/dev/null | grep ^GPU)
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600
BUILD := cmake --build --preset release --parallel $(JOBS)

# The peers pick their instructions at compile time, and a bundle runs on another machine.
PEER_CPU ?= x86-64-v4
PEER_TARGET_DIR := $(CACHE)/target-$(PEER_CPU)

# Cairo's crates have a workspace and a folder of their own.
CAIRO_CPU ?= native
CAIRO_TARGET_DIR ?= $(CACHE)/target-cairo
export CAIRO_CPU CAIRO_TARGET_DIR
CAIRO_CARGO := tools/setup/cargo_for_cairo.sh
CAIRO_TESTED := --locked --profile conformance --workspace $(if $(CAIRO_LEAN),--no-default-features)

# OpenVM's pipeline has its own too. Its CUDA build is made where there is a GPU, or for $CUDA_ARCH.
OPENVM_CPU ?= native
OPENVM_PROFILE ?= release
OPENVM_TARGET_DIR ?= $(CACHE)/target-openvm
export OPENVM_CPU OPENVM_TARGET_DIR
OPENVM_CARGO := tools/setup/cargo_for_openvm.sh
GUESTS ?= fibonacci keccak revm
OPENVM_CUDA_BIN := "$(OPENVM_TARGET_DIR)"/cuda/release

# $(call conform,PROTOCOL,VECTORS)
conform = "$(CARGO_TARGET_DIR)/quick/$(1)-conformance" --gyre build/gyre --examples examples \
  --simulator build/tests/gyre_simulated --vectors $(2) $(CONFORMANCE_ARGS)

.NOTPARALLEL:
.PHONY: all configure program demo test test-asan test-tsan fuzz conformance bench scaling bundle lint format clean
.PHONY: python test-python cairo cairo-conformance cairo-simulated test-crates package install-check release-check
.PHONY: openvm test-openvm

all: configure
	$(BUILD)

configure:
	@tools/setup/configure.sh

program: configure
	$(BUILD) --target gyre_program

demo: program
	build/gyre prove examples/vm/air.json examples/vm/traces -o build/vm.proof
	build/gyre verify examples/vm/air.json build/vm.proof

test: all
	@tools/setup/launchers.sh
	ctest --preset release --parallel $(JOBS)

python:
	@tools/setup/configure.sh python
	$(BUILD) --target gyre_python

test-python: python program
	PYTHONPATH=build/python "$$(tools/setup/python.sh)" -B -m pytest

test-asan test-tsan: test-%: configure
	@tools/setup/launchers.sh
	@$(if $(filter tsan,$*),tools/setup/archer.sh)
	cmake --preset $*
	cmake --build --preset $* --parallel $(JOBS)
	ctest --preset $* --parallel $(JOBS)

fuzz:
	@JOBS=$(JOBS) tools/fuzz.sh $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# With a test among the targets, the published crates get the features of `make test-crates`, and so
# are compiled once for both.
conformance: program
	$(BUILD) --target gyre_static gyre_simulated
	$(CARGO) build --locked --profile quick --bin circle-conformance --bin swirl-conformance \
	  --test drop_in
	$(call conform,circle,tests/vectors)
	$(call conform,swirl,tests/vectors/swirl)

cairo: configure
	$(BUILD) --target gyre_static
	$(CAIRO_CARGO) build --locked --profile quick --workspace
	install $(addprefix "$(CAIRO_TARGET_DIR)"/quick/,gyre-cairo cairo-runner stwo-cairo stwo-privacy) build

# Unoptimised, upstream's trace writers overflow a thread's usual stack, and the main one's.
cairo-conformance: export RUST_MIN_STACK = 67108864
cairo-conformance: export PYTHONPATH = $(CURDIR)/tests/cairo:$(CURDIR)/tests/fleet
cairo-conformance: configure
	@tools/setup/launchers.sh
	$(BUILD) --target gyre_static
	$(CAIRO_CARGO) build $(CAIRO_TESTED) --bins --tests
	tools/cairo_programs.sh build/cairo
	ulimit -S -s $$((RUST_MIN_STACK / 1024)) && CAIRO_BIN="$(CAIRO_TARGET_DIR)/conformance" \
	  python3 -B -m unittest discover --start-directory tests/cairo --pattern '*_test.py' --verbose
	ulimit -S -s $$((RUST_MIN_STACK / 1024)) && CAIRO_BIN="$(CAIRO_TARGET_DIR)/conformance" \
	  python3 -B -m unittest cairo_worker_test
	$(CAIRO_CARGO) test $(CAIRO_TESTED) --lib --bins

cairo-simulated: export GYRE_LIB_DIR = $(CURDIR)/build/tests/simulated
cairo-simulated: export LD_LIBRARY_PATH = $(GYRE_LIB_DIR)
cairo-simulated: export GYRE_DEVICE = gpu
cairo-simulated: export GYRE_SIMULATED_GPUS =
cairo-simulated: export CAIRO_DEPTH = quick
cairo-simulated: export RUST_MIN_STACK = 67108864
cairo-simulated: configure
	$(BUILD) --target gyre_simulated_library
	tools/cairo_programs.sh build/cairo
	$(CAIRO_CARGO) test $(CAIRO_TESTED) --lib traces_test
	$(CAIRO_CARGO) build $(CAIRO_TESTED) --bins
	ulimit -S -s $$((RUST_MIN_STACK / 1024)) && CAIRO_BIN="$(CAIRO_TARGET_DIR)/conformance" \
	  python3 -B -m unittest discover --start-directory tests/cairo --pattern equality_test.py -k each_case

openvm: configure
	$(BUILD) --target gyre_static
	$(OPENVM_CARGO) cpu build --locked --profile $(OPENVM_PROFILE)
	install "$(OPENVM_TARGET_DIR)"/cpu/$(OPENVM_PROFILE)/gyre-openvm build
	$(if $(CUDA_ARCH)$(HAS_GPU),$(OPENVM_CARGO) cuda build --locked --release --workspace && \
	  install $(OPENVM_CUDA_BIN)/gyre-openvm build/gyre-openvm-cuda && \
	  install $(OPENVM_CUDA_BIN)/openvm-sdk-bench $(OPENVM_CUDA_BIN)/openvm-pipeline-bench build, \
	  rm -f build/gyre-openvm-cuda)
	tools/openvm_guests.sh build/openvm $(GUESTS)

test-openvm: openvm
	@tools/setup/launchers.sh
	$(OPENVM_CARGO) cpu test --locked --profile $(OPENVM_PROFILE) --lib
	$(if $(HAS_GPU),$(OPENVM_CARGO) cuda test --locked --release --workspace --test traces_on_the_gpu, \
	  @echo "skipped: traces_on_the_gpu needs a GPU")
	PYTHONPATH=tests/fleet "$$(tools/setup/python.sh)" -B -m pytest tests/openvm $(PYTEST_ARGS)

.PHONY: web web-check
web:
	@JOBS=$(JOBS) tools/web.sh build

web-check: program web
	@tools/web.sh check

test-crates: program
	$(BUILD) --target gyre_static mock_driver
	RUST_LOG=off $(CARGO) test --locked --profile quick --tests --no-fail-fast -- --quiet

# OpenVM's CUDA backend compiles for minutes, so it is left out where there is no GPU.
bench: program cairo
	$(if $(HAS_GPU),$(MAKE) openvm)
	tools/cairo_programs.sh build/cairo
	CAIRO_TARGET_DIR="$(CARGO_TARGET_DIR)" $(CAIRO_CARGO) build --locked --release -p cairo-oracle
	$(if $(HAS_GPU),$(CARGO_WITH_CUDA),$(CARGO)) build --locked --release --workspace \
	  --bin stwo-bench --bin openvm-cpu-bench $(if $(HAS_GPU),--bin openvm-cuda-bench)
	python3 tools/bench.py --peers "$(CARGO_TARGET_DIR)/release" $(BENCH_ARGS)

scaling: program
	$(if $(HAS_GPU),$(MAKE) cairo && tools/cairo_programs.sh build/cairo)
	python3 tools/scaling.py $(SCALING_ARGS)

bundle: all
	$(MAKE) cairo CAIRO_CPU=x86-64-v3
	tools/cairo_programs.sh build/cairo
	tools/bundle/build_peers.sh "$(PEER_CPU)" "$(PEER_TARGET_DIR)"
	tools/bundle/pack.sh build "$(PEER_TARGET_DIR)"/*-linux-*/release

package: configure
	$(BUILD) --target gyre_shared gyre_installed_program
	@tools/package.sh

install-check: package
	@CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)" JOBS=$(JOBS) tests/install/check.sh $(USES)

lint: configure
	@CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)" tools/lint.sh $(CHECKS)

release-check:
	@tools/release_check.sh $(STEPS)

format:
	@tools/format.sh

clean:
	rm -rf build build-asan build-tsan build-fuzz
