"""How much input is read before it is refused. docs/importing.md lists these limits."""

MB = 1024**2
GB = 1024**3

FILE_BYTES = 8 * GB
DOCUMENT_SIZE = 64 * MB
PDF_BYTES = 512 * MB
MESSAGE_CHARS = 10_000_000
LINE_CHARS = 32 * MB
JSON_VALUE_CHARS = 256 * MB
JSON_DEPTH = 200
UNPACKED_BYTES = 16 * GB
ARCHIVE_DEPTH = 3
# Text packs about tenfold. Small members may pack better, as they cost little to unpack.
PACKING_RATIO = 500
PACKING_RATIO_FROM_BYTES = 64 * MB


def describe(size: int) -> str:
    """Write a size in the largest unit that fits."""
    if size >= GB:
        return f"{size // GB} GB"
    if size >= MB:
        return f"{size // MB} MB"
    return f"{size} bytes"
