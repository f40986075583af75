"""The entry point of `sks` and `skillscripts`."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # a search or a sync makes no cycles worth finding; Typer's route turns it on
    _import_tantivy()
    from sks.base.errors import SksError
    from sks.cli import lean, out

    out.use_utf8()
    options = lean.parse(sys.argv[1:])
    try:
        try:
            if options is None:
                from sks.cli.app import main as run

                gc.enable()
                code = run()
            else:
                out.only_paths += options.pop("paths", [])
                code = (lean.search if sys.argv[1] == "search" else lean.sync)(**options)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(0)
    except KeyboardInterrupt:
        code = 130
    except SksError as error:
        out.failure(error)
        code = error.exit_code
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        out.notice(f"sks: {error.strerror or error}{where}")
        code = 1
    if options is None:
        sys.exit(code)
    sys.stderr.flush()
    os._exit(code)  # tearing the interpreter down would add a tenth to a search


def _import_tantivy() -> None:
    """It imports `datetime`, which on 3.11 runs a millisecond of Python before using its C twin."""
    if sys.version_info < (3, 12) and "datetime" not in sys.modules:
        sys.modules["datetime"] = __import__("_datetime")
        try:
            __import__("tantivy")
        finally:
            del sys.modules["datetime"]


if __name__ == "__main__":
    main()
