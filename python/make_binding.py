"""Write the C source of tailrace._library, which cffi derives from the public header.

Usage: make_binding.py HEADER OUTPUT
"""

import re
import sys
from pathlib import Path

from cffi import FFI

CALLBACKS = """
extern "Python" void deliver_notice(void *context, const char *notice);
extern "Python" void deliver_file(void *context, const tailrace_file *file);
"""


def declarations(header: str) -> str:
    """The header without what only a compiler reads."""
    header = re.sub(r"^#ifdef __cplusplus\n.*?^#endif\n", "", header, flags=re.M | re.S)
    return re.sub(r"^#.*\n|TAILRACE_API ", "", header, flags=re.M)


def main(header: str, output: str) -> None:
    builder = FFI()
    builder.cdef(declarations(Path(header).read_text(encoding="utf-8")) + CALLBACKS)
    builder.set_source("tailrace._library", '#include "tailrace.h"')
    builder.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
