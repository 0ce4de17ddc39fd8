# `make faults` fails every call in turn, where `make test` fails a seeded few.

GRAFT_FAULTS ?= all
GRAFT_KILLS ?= 200

SHIM := $(BUILD)/faults/shim.so
FAULT_TESTS := $(wildcard tests/command/test_faults*.py)

.PHONY: faults

$(SHIM): tests/faults/shim.c Makefile
	@mkdir -p $(@D) && echo "  CC    $<"
	@$(CC) -std=c11 -fPIC -D_GNU_SOURCE $(WARNINGS) -O2 -g -shared $< -ldl -o $@

faults:
	@scripts/packages install build test $(if $(HAS_EMULATOR),emulator)
	@$(MAKE) all sanitized $(SHIM) $(if $(HAS_EMULATOR),emulator)
	@GRAFT_BUILD=$(BUILD) GRAFT_FAULTS=$(GRAFT_FAULTS) GRAFT_KILLS=$(GRAFT_KILLS) \
		$(PYTHON) -m pytest --numprocesses auto -rsP $(FAULT_TESTS) $(TESTS)
