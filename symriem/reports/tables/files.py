"""The file behind a table: finished rows go to a journal, and the table appears whole."""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from symriem.errors import InputError
from symriem.reports.tables.cells import Cell
from symriem.reports.tables.formats import CONVENTION, WRITERS, Row, csv_line, make_row
from symriem.reports.tables.reading import read_records, read_text

_HEADER = csv_line(Row._fields)
_SYNC_SECONDS = 1
_ADVICE = "choose another file, or replace it with --overwrite (overwrite=True)"


class TableFile:
    """A table on its way to `path`. `finished` holds the rows that earlier runs left."""

    def __init__(
        self, path: Path, format: str, cells: Sequence[Cell], digits: int, overwrite: bool
    ) -> None:
        self.finished: dict[Cell, Row] = {}
        self._path = Path(os.path.realpath(path))
        self._journal_path = self._path.with_name(f"{self._path.name}.partial")
        self._format, self._digits, self._overwrite = format, digits, overwrite
        self._cells = set(cells)
        self._synced = time.monotonic()
        self._journal_is_needed = True

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Lock the table against other runs, and recover what they finished."""
        for path in self._path, self._journal_path:
            if os.path.lexists(path) and (path.is_symlink() or not path.is_file()):
                raise InputError(f"{path} is not a regular file")
        if not self._path.parent.is_dir():
            raise InputError(f"there is no folder {self._path.parent}")
        with self._journal_path.open("a+b", buffering=0) as self._journal:
            if not _lock(self._journal, self._journal_path):
                raise InputError(f"another run is writing {self._path}")
            try:
                self._journal_is_needed = self._journal.seek(0, os.SEEK_END) > 0
                self._old_text = self._read_table()
                self._recover_table()
                self._recover_journal()
                yield
            finally:
                if not self._journal_is_needed:
                    if sys.platform == "win32":  # which cannot remove an open file
                        self._journal.close()
                    self._journal_path.unlink(missing_ok=True)

    def record(self, row: Row) -> None:
        """Keep a finished row, so that no later failure loses it."""
        with self._explaining_failure():
            self._append(csv_line(row))
            self._journal_is_needed = True
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._journal.fileno())
                self._synced = time.monotonic()

    def publish(self, rows: Sequence[Row]) -> None:
        """Put the table in place in one step, unless it is there already."""
        text = WRITERS[self._format](rows)
        if rows and text != self._old_text:
            if self._read_table() != self._old_text and not self._overwrite:
                raise InputError(f"{self._path} was changed during the run: {_ADVICE}")
            with self._explaining_failure():
                self._replace(text)
        self._journal_is_needed = False

    def _replace(self, text: str) -> None:
        draft = self._path.with_name(f".{self._path.name}.symriem")
        try:
            draft.unlink(missing_ok=True)
            with draft.open("xb") as file:
                if self._path.exists():
                    shutil.copymode(self._path, draft)
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "the finished rows are kept, and the same command resumes"
            raise OSError(
                error.errno, f"cannot write {self._path}: {error.strerror}; {advice}"
            ) from None

    def _append(self, text: str) -> None:
        remaining = text.encode()
        while remaining:
            remaining = remaining[self._journal.write(remaining) :]

    def _read_table(self) -> str:
        """What the file holds now, if that matters."""
        return read_text(self._path) if self._path.exists() and not self._overwrite else ""

    def _recover_table(self) -> None:
        """Take over the file's rows, provided that they are all that it holds."""
        text = self._old_text
        if self._format == "csv":
            text = self._without_torn_row(text)
        if not text:
            return
        rows = []
        with suppress(InputError):
            records = read_records(text) if CONVENTION in text else []
            rows = [row for record in records if (row := self._own_row(record.fields))]
        if WRITERS[self._format](rows) != text:
            raise InputError(
                f"{self._path} exists, and is not a part of this table or has been edited: "
                f"{_ADVICE}"
            )
        self.finished.update((row.cell, row) for row in rows)

    def _without_torn_row(self, text: str) -> str:
        tail = text[text.rfind("\n") + 1 :]
        whole = text.removesuffix(tail)
        starts = (f"{cell.space},{cell.n}," for cell in self._cells) if whole else [_HEADER]
        is_torn = any(start.startswith(tail) or tail.startswith(start) for start in starts)
        return whole if is_torn and not tail.endswith(CONVENTION) else text + "\n" * bool(tail)

    def _recover_journal(self) -> None:
        self._journal.seek(0)
        content = self._journal.read()
        length = content.rfind(b"\n") + 1
        is_journal = _HEADER.encode().startswith(content[: len(_HEADER)].rstrip(b"\0"))
        foreign = not is_journal
        for line in content[:length].decode(errors="replace").split("\n")[1:] if is_journal else []:
            fields = line.split(",")
            if len(fields) != len(Row._fields) or fields[-1] != CONVENTION or "\0" in line:
                continue  # torn
            named = dict(zip(Row._fields, fields, strict=True))
            row = self._own_row(named)
            if row is None or named["digits"] != str(self._digits):
                foreign = True
            elif csv_line(row) == line + "\n":
                self.finished[row.cell] = row
        if foreign and not self._overwrite:
            raise InputError(
                f"{self._journal_path} holds the unfinished work of another command: {_ADVICE}"
            )
        with self._explaining_failure():
            self._journal.truncate(length if is_journal else 0)
            if not (is_journal and length):
                self._append(_HEADER)

    def _own_row(self, fields: dict[str, str]) -> Row | None:
        """The row that this table would have written for a record's value, if it has that cell."""
        grid = "t" if "t" in fields else "sigma"
        with suppress(KeyError, ValueError, ArithmeticError):
            parameter = fields.get("parameter") or f"{grid}={fields[grid]}"
            cell = Cell(fields["space"], int(fields["n"]), parameter, fields["quantity"])
            if cell in self._cells:
                return make_row(cell, self._digits, fields["value"], fields["symriem_version"])
        return None


def _lock(file: BinaryIO, path: Path) -> bool:
    """Try for a lock that ends with the process, however that ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(0)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed the file since it was opened.
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return False
