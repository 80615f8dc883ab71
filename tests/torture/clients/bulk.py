"""Clients that load the daemon with large imports, and watch the quotas meanwhile."""

import json

from checker.history import BulkImport
from driver import TIMEOUT, LoopingClient

# Together they are 51 MB, which is well past what any quota here may be exceeded by.
_COPIES = 8


class BulkImporter(LoopingClient):
    """Imports the same large file again and again."""

    feeds_others = True

    def __init__(self, driver, name, pause, history, samples, collection):
        super().__init__(driver, name, pause)
        self._history, self._records = history, _COPIES * len(samples.valid)
        path = samples.folder / name
        path.write_bytes(b"".join(record.tfrecord for record in samples.valid) * _COPIES)
        self._command = ["--retry-for", f"{TIMEOUT}s", "import", collection, path, "--again"]

    def step(self):
        daemon = self.driver.daemon
        output = self.driver.retry("bulk import", lambda: daemon.ctl(*self._command, "--json"))
        self._history.bulk_imports.append(BulkImport(self._records, json.loads(output)["stored"]))


class QuotaSampler(LoopingClient):
    """Notes how many bytes each collection with a quota holds."""

    def __init__(self, driver, name, pause, quotas):
        super().__init__(driver, name, pause)
        self._quotas = quotas

    def step(self):
        sizes = {info.name: info.bytes for info in self.client.collections()}
        for quota in self._quotas:
            quota.samples.append(sizes.get(quota.name, 0))
