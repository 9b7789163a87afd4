VENV ?= .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif

.PHONY: compare demo test test-slow test-keras-hub lint install

compare: install
	$(BIN)/cadnn-xai compare -o out $(ARGS)

demo: install
	$(BIN)/python examples/plant_shortcut.py
	$(BIN)/cadnn-xai check demo/model.keras --data demo/photos -o demo/review --force

test: $(VENV)/.test
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow" $(ARGS)

test-slow: $(VENV)/.extras
	$(BIN)/python -m pytest -n 2 --dist loadfile -m slow $(ARGS)

# The import comes first so that a keras-hub that is missing or broken fails here, where its test would only skip.
test-keras-hub: build/keras-hub/.installed
	PYTHONPATH=$(abspath $(<D)) $(BIN)/python -c "import keras_hub"
	PYTHONPATH=$(abspath $(<D)) $(BIN)/python -m pytest tests/backends/test_model_kinds.py -k keras_hub $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed

$(VENV)/.installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -e .
	touch $@

$(VENV)/.test: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet -e '.[test,ray]'
	touch $@

# PyTorch is pinned, since a range takes its newest build, with several gigabytes for GPUs.
$(VENV)/.extras: $(VENV)/.test
	$(BIN)/python -m pip install --quiet torch==2.13.0 -e '.[torch]'
	touch $@

$(VENV)/.lint: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet -e '.[lint]'
	touch $@

# keras-hub 0.32 cannot be imported with Keras 3.16, and the tensorflow-text that it asks for pins TensorFlow. So it is
# no extra: it gets a folder apart, with an older Keras and only what it imports, and other tests keep their versions.
build/keras-hub/.installed: Makefile | $(VENV)/.test
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(@D) keras-hub==0.32.0 keras==3.15.1 regex tokenizers
	touch $@
