"""Archives and binary files, and the limit on what they may unpack to."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Literal

import polars as pl

from whytree.data.names import listed
from whytree.data.table import check_size
from whytree.errors import InvalidInput, TooLarge

Kind = Literal["text", "gzip", "zip", "xlsx", "parquet"]
_SIGNATURES: dict[bytes, Kind] = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"PK\x05\x06": "zip"}
_PARQUET = b"PAR1"
# Real tables pack 5 to 50 times. Past this much, a small file is refused before it costs much.
_ALWAYS_ALLOWED_BYTES, _MOST_PACKING = 256 << 20, 200
_PIECE_BYTES = 1 << 22
_BYTES_A_CELL = 8
_FAULTS: tuple[type[BaseException], ...] = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


def may_be_packed(head: bytes) -> bool:
    """From a file's first bytes: whether its size says little of the work that it needs."""
    return head.startswith((*_SIGNATURES, _PARQUET))


def kind_of(data: bytes) -> Kind:
    if data.startswith(_PARQUET) and (data.endswith(_PARQUET) or b"\0" in data[:100]):
        return "parquet"
    kind = _SIGNATURES.get(data[:2]) or _SIGNATURES.get(data[:4], "text")
    if kind == "zip":
        with readable("zip"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            return "xlsx" if "xl/workbook.xml" in archive.namelist() else "zip"
    return kind


def unpacked(data: bytes, most_bytes: int = sys.maxsize) -> bytes:
    """The file inside an archive, or the file itself. Either way its contents are within limits."""
    limit = min(most_bytes, max(_ALWAYS_ALLOWED_BYTES, _MOST_PACKING * len(data)))
    if (kind := kind_of(data)) in ("gzip", "zip"):
        with readable(kind):
            data = _gunzipped(data, limit) if kind == "gzip" else _unzipped(data, limit)
        kind = kind_of(data)
    if kind in ("gzip", "zip"):
        raise InvalidInput("nested_archive", "The archive holds another. Unpack the outer one.")
    if kind == "xlsx":  # `zipfile` stops reading a member at its stated size
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        _check_unpacked(sum(member.file_size for member in members), limit)
    if kind == "parquet":
        with readable("Parquet"):
            scan = pl.scan_parquet(io.BytesIO(data))
            rows, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        check_size(rows, columns)
        _check_unpacked(rows * columns * _BYTES_A_CELL, limit)
        with readable("Parquet"):  # one long text can stand in every row at next to no cost
            texts = pl.col(pl.String, pl.Categorical).cast(pl.String)
            sizes = scan.select(texts.str.len_bytes().cast(pl.Int64).sum())
            text_bytes = sum(each.sum() for each in sizes.collect(engine="streaming"))
        _check_unpacked(int(text_bytes), limit)
    return data


@contextmanager
def readable(kind: str, *more_faults: type[BaseException]) -> Iterator[None]:
    faults = _FAULTS + more_faults
    try:
        yield
    except faults:
        raise InvalidInput(
            "damaged_file",
            f"The {kind} file is damaged, cut off or locked by a password. Save it again.",
        ) from None


def _check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(
            "body_too_large",
            f"Unpacked, the file is over {limit:,} bytes, which is the limit for it. Send fewer "
            "rows or columns.",
        )


def _gunzipped(data: bytes, limit: int) -> bytes:
    out = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as file:
        while piece := file.read(_PIECE_BYTES):
            out.write(piece)
            _check_unpacked(out.tell(), limit)
    return out.getvalue()


def _unzipped(data: bytes, limit: int) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # macOS adds hidden files of its own to every archive.
        files = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(files) != 1:
            names = [member.filename for member in files]
            raise InvalidInput(
                "not_one_file",
                f"A zip must hold one table, and this holds {listed(names, 5) or 'no file'}. If it "
                "is a workbook, save it as xlsx.",
            )
        _check_unpacked(files[0].file_size, limit)
        return archive.read(files[0])
