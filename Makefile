# A front for the CMake presets that also installs what they need. See docs/building.md.

export CUDA_ARCHITECTURES NVCC
export CCACHE_BASEDIR := $(CURDIR)

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gyre
CARGO_TARGET_DIR ?= $(CACHE)/target
CARGO := CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)" tools/setup/cargo.sh
JOBS ?= $(shell nproc)
BUILD := cmake --build --preset release --parallel $(JOBS)

# Stwo picks its instructions at compile time, and a bundle runs on another machine.
PEER_CPU ?= x86-64-v4
PEER_TARGET_DIR := $(CACHE)/target-$(PEER_CPU)

.NOTPARALLEL:
.PHONY: all configure program demo test conformance bench bundle lint format clean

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
	ctest --preset release --parallel $(JOBS)

conformance: program
	$(CARGO) build --locked --profile quick --bin circle-conformance
	"$(CARGO_TARGET_DIR)/quick/circle-conformance" --gyre build/gyre --examples examples \
	  --vectors tests/vectors $(CONFORMANCE_ARGS)

bench: program
	$(CARGO) build --locked --release --bin stwo-bench
	python3 tools/bench.py --stwo "$(CARGO_TARGET_DIR)/release/stwo-bench" $(BENCH_ARGS)

# Naming the target keeps RUSTFLAGS from the build scripts, which have to run on this machine.
bundle: all
	CARGO_TARGET_DIR="$(PEER_TARGET_DIR)" RUSTFLAGS="-C target-cpu=$(PEER_CPU)" \
	  tools/setup/cargo.sh build --locked --release --target host-tuple
	tools/bundle/pack.sh build "$(PEER_TARGET_DIR)"/*-linux-*/release

lint: configure
	@CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)" tools/lint.sh $(CHECKS)

format:
	@tools/format.sh

clean:
	rm -rf build
