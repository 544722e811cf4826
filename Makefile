# The everyday commands. CMakeLists.txt describes the build itself.

PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
VENV := build/venv
MAKEFLAGS += --no-print-directory

# Debian packages. Each target installs the ones that it needs and the machine lacks.
NEED := @scripts/need_packages.sh
LIBRARIES := libsqlite3-dev libzstd-dev libisal-dev zlib1g-dev libxxhash-dev libyaml-dev libpcre2-dev libarchive-dev \
	libbz2-dev liblzma-dev liblz4-dev libsnappy-dev libexpat1-dev libcurl4-openssl-dev libssl-dev librdkafka-dev \
	libmicrohttpd-dev
TEST_LIBRARIES := $(LIBRARIES) libcmocka-dev
BUILD_PACKAGES := gcc libc6-dev make cmake pkg-config $(LIBRARIES)
TEST_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev python3-pytest zstd gzip bzip2 xz-utils lz4 e2fsprogs mount tzdata strace \
	logrotate faketime openssl groff-base zsh fish systemd
INTEROP_PACKAGES := dpkg-dev python3-venv python3-dev maven default-jdk-headless openssl

C_FILES = $(shell find bench examples include python src tests -name '*.[ch]' | sort)

# $(call compile,FOLDER,CMAKE_OPTIONS)
compile = cmake -S . -B $(1) --log-level=WARNING $(2) && cmake --build $(1) --parallel $(JOBS)
# $(call unit-tests,FOLDER)
unit-tests = ctest --test-dir $(1) --parallel $(JOBS) --output-on-failure --no-tests=error

.PHONY: all test test-build test-interop test-sanitizers test-asan test-tsan test-arm64 fuzz demo bench lint format clean
.PHONY: install uninstall package docs
.NOTPARALLEL:

all:
	$(NEED) $(BUILD_PACKAGES)
	$(call compile,build)

# Under sudo the checkout's owner builds, so that root leaves no files in build/.
install uninstall:
	$(NEED) $(BUILD_PACKAGES)
	$(if $(SUDO_USER),sudo -u '#$(shell stat -c %u .)') $(MAKE) all
	DESTDIR="$(DESTDIR)" scripts/install.sh $@ build "$(PREFIX:~/%=$(HOME)/%)"

package: all
	$(NEED) dpkg-dev
	scripts/package.sh build build

docs: all
	build/tailrace manual markdown >docs/options.md

test-build:
	$(NEED) $(TEST_PACKAGES)
	$(call compile,build,-DTAILRACE_TESTS=ON)

test: test-build
	$(call unit-tests,build)
	TAILRACE_BUILD=build $(PYTHON) -m pytest tests

# Against the real readers, servers and engines, which it installs in build/interop and runs on loopback.
test-interop: test-build
	$(NEED) $(INTEROP_PACKAGES)
	scripts/interop_venv.sh
	TAILRACE_BUILD=build $${TAILRACE_INTEROP:-build/interop}/venv/bin/python -m pytest -v tests/interop

test-sanitizers: test-asan test-tsan

test-asan: SANITIZE := address,undefined
test-tsan: SANITIZE := thread
test-asan test-tsan: test-%:
	$(NEED) $(TEST_PACKAGES)
	$(call compile,build-$*,-DTAILRACE_TESTS=ON -DTAILRACE_SANITIZE=$(SANITIZE) -DCMAKE_BUILD_TYPE=RelWithDebInfo)
	scripts/sanitized.sh $(call unit-tests,build-$*)
	TAILRACE_BUILD=build-$* scripts/sanitized.sh $(PYTHON) -m pytest tests -m "not slow"

ifeq ($(shell uname -m),aarch64)
test-arm64: test-build
	$(call unit-tests,build)
else
test-arm64:
	$(NEED) make cmake pkg-config gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	scripts/arm64_sysroot.sh build-arm64 $(TEST_LIBRARIES)
	$(call compile,build-arm64,-DTAILRACE_TESTS=ON --toolchain $(CURDIR)/cmake/aarch64.cmake)
	$(call unit-tests,build-arm64)
	build-arm64/qemu/tailrace --version
endif

# For example: make fuzz ARGS='csv json --seconds 60'. Each target runs for ten minutes by default.
fuzz:
	$(NEED) $(BUILD_PACKAGES) python3 clang libclang-rt-dev
	cmake -S . -B build-fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang -DTAILRACE_FUZZ=ON -DTAILRACE_SANITIZE=address,undefined
	cmake --build build-fuzz --parallel $(JOBS) --target fuzz
	scripts/sanitized.sh $(PYTHON) scripts/fuzz.py build-fuzz $(ARGS)

demo: all
	$(NEED) python3 zstd
	@$(PYTHON) scripts/demo.py

# For example: make bench ARGS='P3 P4 --runs 9', or one of the groups formats, shapes and flat.
# The benchmark runs an rsyslog of its own, and leaves alone the service that Debian's package sets up.
bench: all $(VENV)/ready
	$(NEED) python3-dev isal zstd gzip pigz lz4 xz-utils bzip2 expat rsyslog time kcat maven default-jre-headless openssl
	$(VENV)/bin/python -m bench $(ARGS)

lint: test-build $(VENV)/ready
	$(NEED) clang-format clang-tidy python3-dev
	@echo clang-format; clang-format --dry-run -Werror $(C_FILES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(PYTHON) scripts/check_layers.py
	@echo clang-tidy; scripts/tidy.sh build $(JOBS) $(filter-out python/%,$(filter %.c,$(C_FILES)))
	clang-tidy --quiet $(filter python/%.c,$(C_FILES)) -- -Iinclude -Isrc -Wall -Wextra -Wconversion \
		-isystem $$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

format: $(VENV)/ready
	$(NEED) clang-format
	@echo clang-format; clang-format -i $(C_FILES)
	$(VENV)/bin/ruff check --select I --fix
	$(VENV)/bin/ruff format

$(VENV)/ready: scripts/requirements.txt
	$(NEED) python3-venv
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

clean:
	rm -rf build build-asan build-tsan build-arm64 build-fuzz
