"""The difference between two versions of some bytes, as `zstd --patch-from` writes and reads it."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# zstd holds both versions in one window, which it reads without further options up to 128 MB.
MAX_DIFFERENCED_BYTES = 64 * 2**20
_LEVEL = 6
_SMALLEST_WINDOW_BITS = 10


class BadDifference(Exception):
    """A difference that is damaged, or that was made from another base."""


def difference(base: bytes, content: bytes) -> bytes:
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: _LEVEL,
        zstd.CompressionParameter.window_log: max(_SMALLEST_WINDOW_BITS, (len(base) + len(content) - 1).bit_length()),
        zstd.CompressionParameter.enable_long_distance_matching: 1,
    }
    return zstd.compress(content, options=options, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def apply_difference(base: bytes, changes: bytes) -> bytes:
    try:
        decompressor = zstd.ZstdDecompressor(zstd.ZstdDict(base, is_raw=True).as_prefix)
        return decompressor.decompress(changes, MAX_DIFFERENCED_BYTES)
    except (zstd.ZstdError, ValueError) as error:
        raise BadDifference from error
