# Extra arguments for `swift build` and `swift test`, such as SWIFT_FLAGS='-Xswiftc -warnings-as-errors'.
SWIFT_FLAGS ?=
PREFIX ?= /usr/local
SWIFT_FILES = $(shell find . -name '*.swift' -not -path '*/.build/*')

.PHONY: bench build check-api install demo fuzz lists test test-addresses test-examples test-threads lint format packages clean

build: packages
	swift build $(SWIFT_FLAGS)

# The Swift runtime is linked in, which takes libxml2's development files. The build has a folder of its own, since
# other flags would have the usual one built again.
install:
	@Scripts/install-packages.sh libxml2-dev
	swift build -c release --product coredata --static-swift-stdlib --scratch-path .build/install $(SWIFT_FLAGS)
	install -D -s .build/install/release/coredata "$(DESTDIR)$(PREFIX)/bin/coredata"

demo: packages
	swift run --package-path Examples $(SWIFT_FLAGS) Demo

lists:
	@Scripts/install-packages.sh ncurses-base
	swift run --package-path Examples $(SWIFT_FLAGS) Lists

# FILTER=Pattern runs only the matching tests.
test:
	@Scripts/install-packages.sh tmux ncurses-base postgresql pgbouncer openssl sqlite3 zsh
	Scripts/postgres.sh run swift test $(SWIFT_FLAGS) $(if $(FILTER),--filter '$(FILTER)')

# Foundation leaks on some of its error paths, so leaks are left to ReleaseTests. A segmentation fault stays a plain crash,
# since a test of the terminal overflows its stack on purpose. Reports go to files, since some tests expect a process of
# theirs to fail and do not show its messages.
ADDRESS_REPORTS = $(CURDIR)/.build/address/reports
test-addresses:
	rm -rf "$(ADDRESS_REPORTS)" && mkdir -p "$(ADDRESS_REPORTS)"
	ASAN_OPTIONS="detect_leaks=0:handle_segv=0:log_path='$(ADDRESS_REPORTS)/asan'" \
		$(MAKE) test SWIFT_FLAGS='--sanitize=address --scratch-path .build/address $(SWIFT_FLAGS)'; \
		status=$$?; ! grep -r '' "$(ADDRESS_REPORTS)" && exit $$status

test-examples:
	@Scripts/install-packages.sh tmux ncurses-base sqlite3
	swift test --package-path Examples $(SWIFT_FLAGS) $(if $(FILTER),--filter '$(FILTER)')

# This build has the trait SQLCipher, so it also holds the tests of encryption.
test-threads:
	@Scripts/install-packages.sh libsqlcipher-dev
	swift test --package-path Tests/Threads --sanitize=thread $(SWIFT_FLAGS) $(if $(FILTER),--filter '$(FILTER)')

check-api: packages
	python3 Scripts/check-api.py $(SWIFT_FLAGS)

# NAMES='fetch walk' runs only those, and NAMES=--growth also runs each with ten times the rows.
bench:
	@Scripts/install-packages.sh postgresql sqlite3
	swift build --package-path Benchmarks -c release $(SWIFT_FLAGS)
	swift build --package-path Benchmarks -c release --product coredata $(SWIFT_FLAGS)
	POSTGRES_FSYNC=on Scripts/postgres.sh run Benchmarks/.build/release/Bench $(NAMES)

# Ten minutes for each parser. TARGETS='model csv' picks some.
FUZZ_SECONDS ?= 600
fuzz: packages
	Scripts/fuzz.sh $(FUZZ_SECONDS) $(TARGETS)

lint:
	@swift format lint --strict --parallel $(SWIFT_FILES)
	@swift format lint --strict --parallel --recursive --configuration .ci/doc-comments.json Sources
	@python3 Scripts/check-layers.py
	@python3 Scripts/check-absent.py

format:
	@swift format --in-place --parallel $(SWIFT_FILES)
	@python3 Scripts/check-absent.py --write

packages:
	@Scripts/install-packages.sh

clean:
	rm -rf .build Benchmarks/.build Examples/.build Tests/Threads/.build
