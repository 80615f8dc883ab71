"""Lets these tests import the helper modules of the package's own tests."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "client" / "python"))
