"""The entry point of `sks` and `skillscripts`."""

import gc
import os
import sys


def main() -> None:
    # Collecting garbage would add a seventh to the instructions of a search, which makes no cycles
    # worth finding, and would make it miss its target.
    gc.disable()
    from sks.base.errors import SksError, explained
    from sks.cli import lean, out

    out.use_utf8()
    call = lean.parse(sys.argv[1:])
    try:
        code = _run_with_typer() if call is None else call.run()
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(0)
    except KeyboardInterrupt:
        code = 130
    except (SksError, OSError) as error:
        code = out.failure(explained(error))
    if call is None:
        sys.exit(code)
    sys.stderr.flush()
    os._exit(code)  # tearing the interpreter down would add a quarter


def _run_with_typer() -> int:
    from sks.base import typeahead

    if sys.argv[1:2] in ([], ["pick"]):
        typeahead.hold()
    try:
        from sks.cli import app

        gc.enable()
        return app.main()
    finally:
        typeahead.release()


if __name__ == "__main__":
    main()
