"""The entry point of `sks` and `skillscripts`."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # GC_NOTE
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
    os._exit(code)  # EXIT_NOTE


def _run_with_typer() -> int:
    from sks.cli import app

    gc.enable()
    return app.main()


if __name__ == "__main__":
    main()
