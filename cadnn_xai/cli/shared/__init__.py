"""What several verbs share: their flags, their help, and how they open files and print results."""

# ruff: noqa: F401
from .flags import data as data_option
from .flags import force as force_option
from .flags import json as json_option
from .flags import seed as seed_option
from .flags import source as source_options
from .flags import time_limit as time_limit_option
from .flags import unsafe as unsafe_option
from .opening import load_explainer, source_for
from .printing import aligned_rows, emit
from .values import PATH
