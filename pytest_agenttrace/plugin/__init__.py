"""The pytest plugin: the only code that imports pytest."""

import sys

# pytest rewrites the assertions in every module of a plugin's package. Ours gain nothing by it,
# and it would have each fresh install compile them all again.
for _finder in sys.meta_path:
    getattr(_finder, "_must_rewrite", set()).discard("pytest_agenttrace")
