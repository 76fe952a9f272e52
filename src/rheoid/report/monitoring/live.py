"""Keep a monitor's folder current, such that being killed at any moment loses nothing."""

import os
from contextlib import suppress
from pathlib import Path

from rheoid.report.monitoring.files import alarm_lines, files
from rheoid.results.folder import InUse, check_free, write_files
from rheoid.results.monitoring import ALARMS, Monitoring


class LiveReport:
    """`earlier` is the result to carry on from, if the folder holds one."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.folder, stored = folder, folder / "result.json"
        self.earlier = Monitoring.load(stored) if stored.exists() and not overwrite else None
        check_free(folder, Monitoring.FILES, overwrite or bool(self.earlier))
        log = folder / ALARMS
        self._logged = log.read_bytes().count(b"\n") if self.earlier and log.exists() else 0
        self._told, self._started = self._logged, False

    def show(self, result: Monitoring) -> list[str]:
        """Write the result, and return the alarms that were not yet in the log."""
        texts, lines = files(result, live=True), alarm_lines(result)
        new, self._told = lines[self._told :], len(lines)
        # The result comes first, so that an alarm is never logged and then forgotten.
        self._write("result.json", texts.pop("result.json"))
        if self._started:  # a reader may be following the log, so it is only added to
            self._log(lines)
            del texts[ALARMS]
        else:
            self._logged = len(lines)
        for name, text in texts.items():
            self._write(name, text)
        self._started = True
        return new

    def _log(self, lines: list[str]) -> None:
        """If another program has locked the log, the lines wait for the next time."""
        path = self.folder / ALARMS
        with suppress(PermissionError), path.open("a", encoding="utf-8", newline="\n") as log:
            log.writelines(lines[self._logged :])
            log.flush()
            os.fsync(log.fileno())
            self._logged = len(lines)

    def _write(self, name: str, text: str) -> None:
        try:
            write_files(self.folder, {name: text}, overwrite=True)
        except InUse:  # a spreadsheet or a browser may have it open, until the next time
            if not name.endswith((".csv", ".html")):
                raise
