import sys
from pathlib import Path

from optsvc.shadowing import shadowing_file

if __name__ == "__main__":
    # `python -m` looks in the current folder first, which the `optsvc` command never does.
    if (own := shadowing_file()) and own.parent == Path(sys.path[0]).resolve():
        del sys.path[0]

    from optsvc.cli import main

    main()
